// SPDX-License-Identifier: GPL-2.0
#include "meter/meter.h"

#include "base/clock.h"
#include "counters/listener.h"
#include "ledger/ledger.h"
#include "meter/accounts.h"
#include "meter/calibration_store.h"
#include "meter/event_facts.h"
#include "meter/listeners.h"
#include "meter/run_facts.h"
#include "meter/sample_clock.h"
#include "meter/source_choice.h"
#include "perfdata/records.h"
#include "probes/probes.h"

#include <errno.h>
#include <math.h>
#include <unistd.h>

/* Reading /proc/stat or a counter is slow, so do it only about once a second. */
#define SLOW_INTERVAL_NS (900 * NS_PER_MS)

struct meter {
	struct meter_options options;
	const struct counters *counters;
	struct ledger *ledger;
	enum overhead_source source;
	/* Why the source is OVERHEAD_NONE, or NULL. */
	char *unavailable;
	/* The text of the calibration, or NULL. */
	char *calibration;
	struct calibration prices;
	struct run_note run;
	struct usage_tracker usage;
	/* The events' times when the span began. */
	struct event_time *times_before;

	struct listeners listeners;
	/* NULL unless the source is OVERHEAD_BPF. */
	struct probes *probes;
	GByteArray *scratch;

	struct sample_clock clock;
	/* When usage was last measured, last noted, and last measured in the slow ways. */
	uint64_t measured_at, noted_at, slow_at;
	uint64_t span_begin;
	/* RUSAGE_CHILDREN at the start. It is of use only if the span is one whole command. */
	struct children_usage children;
	bool spans_command;
	/* How many events each of the workload's forks copies. */
	uint64_t events_per_fork;
	bool running, paused;
};

static uint64_t now(const struct meter *meter)
{
	return sample_clock_now(&meter->clock);
}

static void add_to_file(struct meter *meter, enum carrier_subtype type, const void *note,
			size_t size)
{
	if (!meter->options.emit)
		return;
	g_byte_array_set_size(meter->scratch, 0);
	carrier_append(meter->scratch, type, NOTE_VERSION, note, size);
	meter->options.emit(meter->options.context, (const void *)meter->scratch->data);
}

static void add_to_ledger(struct meter *meter, enum carrier_subtype type, const void *note,
			  size_t size)
{
	ledger_add_note(meter->ledger, type, note, size, NULL);
}

typedef void note_sink(struct meter *meter, enum carrier_subtype type, const void *note,
		       size_t size);

static void add_to_both(struct meter *meter, enum carrier_subtype type, const void *note,
			size_t size)
{
	add_to_ledger(meter, type, note, size);
	add_to_file(meter, type, note, size);
}

const struct calibration *meter_calibration(const struct meter *meter)
{
	return &meter->prices;
}

/* One program's timing ends after an operation's first clock read, and another's begins before its
 * last. */
void meter_set_bpf_timing(struct meter *meter, bool is_timing)
{
	const struct measurement *prices = meter->prices.listening;

	if (meter->probes)
		probes_set_inner(
			meter->probes,
			prices[LISTENING_INNER].ns +
				(is_timing ? fmax(prices[LISTENING_BPF_TIMING].ns, 0) : 0));
}

static void load_calibration(struct meter *meter)
{
	g_clear_pointer(&meter->calibration, g_free);
	if (calibration_load(meter->source, &meter->prices, NULL))
		meter->calibration = calibration_format(&meter->prices);
	meter_set_bpf_timing(meter, false);
}

void meter_use_price_check(struct meter *meter, const struct price_check *check)
{
	meter->prices.whole[WHOLE_TIMER_SAMPLE] = check->sample;
	meter->run.drift_permille = (uint64_t)ceil(1000 * check->drift);
	g_free(meter->calibration);
	meter->calibration = calibration_format(&meter->prices);
}

struct meter *meter_new(const struct meter_options *options)
{
	struct meter *meter = g_new0(struct meter, 1);
	g_autoptr(GError) error = NULL;

	meter->options = *options;
	meter->ledger = ledger_new(NULL);
	listeners_init(&meter->listeners, options->interval_ns);
	meter->scratch = g_byte_array_new();
	meter->source = source_choose(options->source, &error);
	if (error)
		meter->unavailable = g_strdup(error->message);
	usage_init(&meter->usage);
	return meter;
}

void meter_free(struct meter *meter)
{
	if (!meter)
		return;
	g_clear_pointer(&meter->probes, probes_close);
	usage_clear(&meter->usage);
	g_byte_array_unref(meter->scratch);
	listeners_clear(&meter->listeners);
	ledger_free(meter->ledger);
	g_free(meter->times_before);
	g_free(meter->calibration);
	g_free(meter->unavailable);
	g_free(meter);
}

enum overhead_source meter_source(const struct meter *meter)
{
	return meter->source;
}

bool meter_listens(const struct meter *meter)
{
	return meter->source == OVERHEAD_SERIES;
}

/* Returns why the source cannot measure @counters, which the caller frees, or NULL. */
static char *open_source(struct meter *meter, const struct counters *counters)
{
	g_autoptr(GError) error = NULL;

	listeners_forget(&meter->listeners);
	listeners_adopt(&meter->listeners, counters);
	if (meter->source == OVERHEAD_SERIES && !meter->listeners.all->len)
		return counters->listen_errno
			       ? listener_open_error(counters->listen_errno)
			       : g_strdup("no event was opened that could be a listener");
	if (meter->source == OVERHEAD_BPF && !meter->probes)
		meter->probes = probes_open(counters, meter->options.accounts, &error);
	return error ? g_strdup(error->message) : NULL;
}

bool meter_prepare(struct meter *meter, const struct counters *counters, GError **error)
{
	enum overhead_source wanted = meter->options.source;

	if (!meter->unavailable)
		meter->unavailable = open_source(meter, counters);
	if (meter->unavailable)
		meter->source = OVERHEAD_NONE;
	if (!meter->calibration)
		load_calibration(meter);
	if (meter->unavailable && (wanted == OVERHEAD_SERIES || wanted == OVERHEAD_BPF))
		return fail(error, ENOTSUP, "--overhead-source %s: %s",
			    overhead_source_name(wanted), meter->unavailable);
	return !meter->unavailable || !meter->options.accounts ||
	       fail(error, ENOTSUP, "%s", meter->unavailable);
}

void meter_set_ring_pages(struct meter *meter, unsigned int pages)
{
	meter->run.page_bytes = (uint64_t)sysconf(_SC_PAGESIZE);
	meter->run.ring_bytes = pages * meter->run.page_bytes;
}

static void add_totals(struct meter *meter, enum carrier_subtype type, note_sink *add)
{
	for (guint at = 0; at < meter->listeners.totals->len;) {
		const struct perf_event_header *record =
			(const void *)(meter->listeners.totals->data + at);

		add(meter, type, record, record->size);
		at += record->size;
	}
}

/* The probes measure every CPU. On those outside a run on CPUs, all that they did was to run. */
static void leave_out_cpu(struct probe_note *note)
{
	for (unsigned int kind = 0; kind < PROBE_NOTE_KINDS; kind++) {
		const struct probe_entry *entry = &note->entries[kind];

		note->outside_runs += 2 * (entry->count - entry->unprobed) + entry->idle_runs;
	}
	memset(note->entries, 0, sizeof(note->entries));
	memset(note->buckets, 0, sizeof(note->buckets));
}

/* Attaching and detaching probes costs the same at any sample rate, so it is upkeep. */
static void add_own_time(struct meter *meter, enum own_work work)
{
	if (meter->probes)
		meter->usage.known_upkeep_ns += probes_take_cpu_ns(meter->probes);
	usage_add_own_time(&meter->usage, work);
}

static void note_probes(struct meter *meter)
{
	g_autoptr(GArray) notes = meter->probes ? probes_take_notes(meter->probes) : NULL;
	uint64_t clock_offset = now(meter) - monotonic_ns();
	const struct cpus *chosen = meter->counters->plan.target->cpus;

	for (guint i = 0; notes && i < notes->len; i++) {
		struct probe_note *note = &g_array_index(notes, struct probe_note, i);

		if (chosen && !cpus_has(chosen, (int)note->cpu))
			leave_out_cpu(note);
		note->begin = MAX(note->begin + clock_offset, meter->run.begin);
		note->end = MAX(note->end + clock_offset, note->begin);
		for (unsigned int kind = 0; kind < PROBE_NOTE_KINDS; kind++)
			note->entries[kind].max_at += note->entries[kind].max ? clock_offset : 0;
		add_to_both(meter, CARRIER_PROBES, note, sizeof(*note));
	}
}

static void measure_usage(struct meter *meter, bool all_of_it)
{
	uint64_t time = now(meter);
	bool slow = all_of_it || time - meter->slow_at >= SLOW_INTERVAL_NS;

	note_probes(meter);
	if (meter->run.scope == SCOPE_CPUS) {
		usage_add_online_time(&meter->usage, time - meter->measured_at);
		if (slow)
			usage_add_busy_time(&meter->usage);
	} else if (slow && !meter->listeners.all->len) {
		usage_add_workload_time(&meter->usage, meter->counters);
	}
	meter->measured_at = time;
	if (slow)
		meter->slow_at = time;
}

static void note_usage(struct meter *meter)
{
	static const struct usage_note nothing;

	for (int cpu = -1; cpu + 1 < (int)meter->usage.cpus->len; cpu++) {
		struct usage_note *note = &usage_of(&meter->usage, cpu)->note;

		if (!memcmp(note, &nothing, sizeof(nothing)))
			continue;
		note->cpu = cpu;
		note->begin = meter->noted_at;
		note->end = meter->measured_at;
		add_to_both(meter, CARRIER_USAGE, note, sizeof(*note));
		*note = nothing;
	}
	meter->noted_at = meter->measured_at;
}

static void add_opening_notes(struct meter *meter, note_sink *add)
{
	add(meter, CARRIER_RUN_FACTS, &meter->run, sizeof(meter->run));
	if (meter->calibration)
		add(meter, CARRIER_CALIBRATION, meter->calibration, strlen(meter->calibration));
	for (guint i = 0; i < meter->counters->plan.events->len; i++) {
		struct event_note note;

		event_facts(meter->counters, i, &note);
		add(meter, CARRIER_EVENT_FACTS, &note, sizeof(note));
	}
	meter->paused = counters_are_paused(meter->counters);
	if (meter->counters->plan.target->control)
		add(meter, CARRIER_PAUSE, &(struct pause_note){ meter->paused },
		    sizeof(struct pause_note));
}

/* The file gets the span's own running times; the ledger gets those of the whole run. */
static void note_event_times(struct meter *meter)
{
	struct event_time *times = event_times(meter->counters);

	for (guint i = 0; i < meter->counters->plan.events->len; i++) {
		struct event_note note;

		if (!times[i].wanted_ns)
			continue;
		event_facts(meter->counters, i, &note);
		note.wanted_ns = times[i].wanted_ns;
		note.running_ns = times[i].running_ns;
		add_to_ledger(meter, CARRIER_EVENT_FACTS, &note, sizeof(note));
		if (meter->times_before) {
			note.wanted_ns -= MIN(note.wanted_ns, meter->times_before[i].wanted_ns);
			note.running_ns -= MIN(note.running_ns, meter->times_before[i].running_ns);
		}
		add_to_file(meter, CARRIER_EVENT_FACTS, &note, sizeof(note));
	}
	g_free(meter->times_before);
	meter->times_before = times;
}

static void describe_run(struct meter *meter)
{
	const struct counters *counters = meter->counters;
	struct run_note *run = &meter->run;

	run_facts(counters, listeners_first(&meter->listeners), run);
	meter->events_per_fork = events_per_fork(counters, run);
	run->interval_ns = meter->options.interval_ns;
	run->source = meter->source;
	g_strlcpy(run->unavailable, meter->unavailable ? meter->unavailable : "",
		  sizeof(run->unavailable));
	/* This is for the first release of perfx, which skips the notes of the probes. */
	if (meter->probes)
		g_strlcpy(run->unavailable,
			  "they are from BPF, and need a later perfx to read them",
			  sizeof(run->unavailable));
}

void meter_start(struct meter *meter, const struct counters *counters)
{
	/* Only the first run of 'stat -r' has a set-up time. */
	uint64_t set_up_from = meter->counters ? own_cpu_ns() : 0;

	meter->counters = counters;
	g_array_set_size(meter->usage.cpus, 0);
	g_clear_pointer(&meter->times_before, g_free);
	meter->clock =
		sample_clock_of(counters, listeners_first(&meter->listeners), meter->options.emit);
	describe_run(meter);
	meter->spans_command = covers_command(counters);
	meter->children = children_usage();
	meter->run.begin = meter->span_begin = now(meter);
	meter->run.setup_ns = own_cpu_ns() - set_up_from;
	add_opening_notes(meter, add_to_both);
	if (meter->run.scope == SCOPE_CPUS) {
		usage_set_online_cpus(&meter->usage, counters);
		usage_add_busy_time(&meter->usage);
	}
	if (meter->probes)
		g_array_unref(probes_take_notes(meter->probes));
	meter->measured_at = meter->noted_at = meter->slow_at = now(meter);
	meter->running = true;
	meter->usage.own_cpu_ns = own_cpu_ns();
}

void meter_skip_totals(struct meter *meter)
{
	listeners_read(&meter->listeners, meter->counters);
	add_totals(meter, CARRIER_OVERHEAD_BASE, add_to_both);
}

static void see_overhead(struct meter *meter, const struct perf_event_header *record)
{
	uint64_t time = ((const struct perf_overhead_record *)record)->time;

	/* Drop a record that the closing totals of a span, or of the run, have superseded. */
	if (time >= meter->span_begin && (meter->running || time <= meter->measured_at))
		add_to_both(meter, CARRIER_OVERHEAD, record, record->size);
}

static void note_loss(struct meter *meter, int cpu, const struct perf_event_header *record,
		      uint64_t count)
{
	const struct event *event = meter->counters->plan.events->pdata[0];
	struct usage_note *note = &usage_of(&meter->usage, cpu)->note;
	uint64_t time = now(meter);
	struct sample id;

	/* The record may come from an event with another sample_id, so check its time. */
	if (sample_id_parse(&event->attr, record, 0, &id, NULL) && id.time >= meter->span_begin)
		time = MIN(time, id.time);
	note->lost += count;
	note->largest_loss = MAX(note->largest_loss, count);
	note->first_loss_at = note->first_loss_at ? note->first_loss_at : time;
	note->last_loss_at = MAX(note->last_loss_at, time);
}

static void see_loss_or_throttle(struct meter *meter, int cpu,
				 const struct perf_event_header *record)
{
	struct throttle_record throttle;
	struct lost_record lost;

	if (record->type == PERF_RECORD_LOST || record->type == PERF_RECORD_LOST_SAMPLES) {
		if (meter->counters && lost_parse(record, 0, &lost, NULL))
			note_loss(meter, cpu, record, lost.count);
	} else if (throttle_parse(record, 0, &throttle, NULL)) {
		ledger_add_throttle(meter->ledger, throttle.time, cpu, throttle.stream_id,
				    record->type == PERF_RECORD_THROTTLE);
	}
}

bool meter_see(struct meter *meter, int cpu, const struct perf_event_header *record)
{
	struct usage_note *note = &usage_of(&meter->usage, cpu)->note;

	note->records++;
	note->bytes += record->size;
	switch (record->type) {
	case PERF_RECORD_OVERHEAD:
		see_overhead(meter, record);
		return false;
	case PERF_RECORD_LOST:
	case PERF_RECORD_LOST_SAMPLES:
	case PERF_RECORD_THROTTLE:
	case PERF_RECORD_UNTHROTTLE:
		see_loss_or_throttle(meter, cpu, record);
		return true;
	default:
		return true;
	}
}

void meter_see_sample(struct meter *meter, int cpu, const struct perf_event_attr *attr,
		      const struct sample *sample)
{
	usage_add_sample(usage_of(&meter->usage, cpu), attr, sample);
}

void meter_see_batch(struct meter *meter, int cpu, const struct meter_batch *batch)
{
	struct usage_note *note = &usage_of(&meter->usage, cpu)->note;

	note->records += batch->records;
	note->bytes += batch->bytes;
	note->inherited_events += batch->forks * meter->events_per_fork;
	note->chains += batch->chains;
	note->frames += batch->frames;
	if (batch->samples)
		note->samples[source_of(batch->attr->type, batch->attr->config)] += batch->samples;
}

void meter_see_overwritten(struct meter *meter, int cpu, double ratio)
{
	usage_add_unseen_samples(usage_of(&meter->usage, cpu), ratio);
}

void meter_charge_child(struct meter *meter, uint64_t cpu_ns)
{
	if (meter->running)
		usage_add_child_time(&meter->usage, cpu_ns);
}

void meter_follow_pause(struct meter *meter)
{
	if (!meter->running || meter->paused == counters_are_paused(meter->counters))
		return;
	add_own_time(meter, OWN_UPKEEP);
	listeners_read(&meter->listeners, meter->counters);
	add_totals(meter, CARRIER_OVERHEAD, add_to_both);
	measure_usage(meter, true);
	note_usage(meter);
	meter->paused = !meter->paused;
	add_to_both(meter, CARRIER_PAUSE, &(struct pause_note){ meter->paused },
		    sizeof(struct pause_note));
}

void meter_charge(struct meter *meter, enum own_work work)
{
	if (meter->running)
		add_own_time(meter, work);
}

void meter_note_upkeep(struct meter *meter, uint64_t cpu_ns)
{
	if (meter->running)
		meter->usage.known_upkeep_ns += cpu_ns;
}

void meter_tick(struct meter *meter)
{
	uint64_t interval_ns = meter->options.interval_ns ? meter->options.interval_ns
							  : PERF_OVERHEAD_INTERVAL_DEFAULT;

	if (!meter->running)
		return;
	add_own_time(meter, OWN_DRAINING);
	if (now(meter) - meter->noted_at < MIN(interval_ns, SLOW_INTERVAL_NS))
		return;
	listeners_adopt(&meter->listeners, meter->counters);
	measure_usage(meter, false);
	note_usage(meter);
	add_own_time(meter, OWN_UPKEEP);
}

void meter_poll(struct meter *meter)
{
	if (!meter->running)
		return;
	add_own_time(meter, OWN_DRAINING);
	listeners_read(&meter->listeners, meter->counters);
	add_totals(meter, CARRIER_OVERHEAD, add_to_ledger);
	/* --budget polls often, and needs the slow readings only if they are its denominator. */
	measure_usage(meter, !meter->options.emit || (!meter->listeners.all->len &&
						      meter->run.scope != SCOPE_CPUS));
	add_own_time(meter, OWN_UPKEEP);
	note_usage(meter);
}

void meter_cpus_changed(struct meter *meter)
{
	if (!meter->running || meter->run.scope != SCOPE_CPUS)
		return;
	/* This closes the time of the CPUs as they were, and reads a new CPU's idle time so far. */
	measure_usage(meter, true);
	usage_set_online_cpus(&meter->usage, meter->counters);
}

void meter_forget_closed(struct meter *meter)
{
	listeners_forget(&meter->listeners);
	listeners_adopt(&meter->listeners, meter->counters);
}

static void note_closing(struct meter *meter)
{
	add_totals(meter, CARRIER_OVERHEAD, add_to_both);
	note_usage(meter);
	note_event_times(meter);
}

void meter_stop(struct meter *meter)
{
	if (!meter->running)
		return;
	listeners_read(&meter->listeners, meter->counters);
	measure_usage(meter, true);
	meter->running = false;
}

/* Notes the command's switches, which a source would have counted. Returns its CPU time. */
static uint64_t note_command(struct meter *meter)
{
	struct children_usage children = children_usage();
	struct usage_note note = { .cpu = -1,
				   .begin = meter->span_begin,
				   .end = meter->measured_at,
				   .switches = children.switches - meter->children.switches };

	if (meter->source == OVERHEAD_NONE)
		add_to_both(meter, CARRIER_USAGE, &note, sizeof(note));
	return children.cpu_ns - meter->children.cpu_ns;
}

void meter_finish(struct meter *meter)
{
	struct end_note end = { 0 };

	if (!meter->counters)
		return;
	meter_stop(meter);
	note_closing(meter);
	if (meter->spans_command)
		end.command_cpu_ns = note_command(meter);
	end.ceiling_hz = rate_ceiling();
	end.nr_listeners = meter->listeners.all->len;
	end.finish_ns = own_cpu_ns() - meter->usage.own_cpu_ns;
	add_to_both(meter, CARRIER_RUN_END, &end, sizeof(end));
}

void meter_end_span(struct meter *meter)
{
	struct end_note end = { .ceiling_hz = rate_ceiling() };

	meter->spans_command = false;
	meter->span_begin = now(meter);
	add_own_time(meter, OWN_DRAINING);
	listeners_read(&meter->listeners, meter->counters);
	/* The reading is in this span's online time, so the next span must not be billed for it. */
	add_own_time(meter, OWN_UPKEEP);
	measure_usage(meter, true);
	note_closing(meter);
	end.nr_listeners = meter->listeners.all->len;
	add_to_file(meter, CARRIER_RUN_END, &end, sizeof(end));
	meter->run.ceiling_hz = end.ceiling_hz;
}

static void open_span(struct meter *meter, note_sink *add)
{
	meter->run.begin = meter->span_begin;
	meter->run.setup_ns = 0;
	add_opening_notes(meter, add);
	add_totals(meter, CARRIER_OVERHEAD_BASE, add);
}

void meter_begin_span(struct meter *meter)
{
	open_span(meter, add_to_file);
}

GArray *meter_accounts(const struct meter *meter, GError **error)
{
	const struct counter *listener = listeners_first(&meter->listeners);

	if (meter->probes)
		return probes_accounts(meter->probes);
	if (listener)
		return accounts_read(listener->fd, error);
	fail(error, ENODEV, "every CPU that was being watched has gone offline");
	return NULL;
}

void meter_restart(struct meter *meter)
{
	ledger_free(meter->ledger);
	meter->ledger = ledger_new(NULL);
	meter->span_begin = meter->noted_at;
	if (!meter->calibration)
		load_calibration(meter);
	open_span(meter, add_to_ledger);
}

struct bill *meter_bill(const struct meter *meter)
{
	return ledger_bill(meter->ledger);
}

void meter_cost(const struct meter *meter, int cpu, struct bill_cost *cost)
{
	ledger_cost(meter->ledger, cpu, cost);
}
