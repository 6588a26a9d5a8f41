// SPDX-License-Identifier: GPL-2.0
/* Keeps a tally for each CPU, and hands everything else to the module that it concerns. */
#include "ledger/ledger.h"

#include "ledger/advice.h"
#include "ledger/consistency.h"
#include "ledger/cost.h"
#include "ledger/listener_table.h"
#include "ledger/lower_bound.h"
#include "ledger/numbers.h"
#include "ledger/pauses.h"
#include "ledger/payers.h"
#include "ledger/per_cpu.h"
#include "ledger/range.h"
#include "ledger/run.h"
#include "ledger/span_time.h"
#include "ledger/stalls.h"
#include "ledger/timeline.h"
#include "ledger/trust.h"
#include "ledger/window.h"

#include <errno.h>

/* A CPU's listener is enabled all the time. One that is enabled for less follows a task. */
#define ALWAYS_ENABLED_ABOVE 0.9

struct ledger {
	struct window window;
	struct run run;
	struct listener_table *listeners;
	struct stalls *stalls;
	struct trust *trust;
	struct payers *payers;
	struct span_time span;
	struct pauses pauses;
	/* NULL until something has happened inside the window. */
	struct timeline *timeline;

	/* Each CPU's struct tally, of what happened inside the window. */
	GPtrArray *tallies;
	/* The time that those tallies cover. */
	uint64_t begin, end;
	/* The run's ends, whatever the window. Only a file's reader gives the first. */
	uint64_t run_begin, run_end;
	/* How long the scope ran according to its events, inside the window or not. */
	double all_scope_ns;
	/* See struct cost_model. */
	double all_recorder_ns;
	uint64_t measured_kinds;
	/* The kinds that some note of the bpf source did not know. */
	uint64_t refused_kinds;
	bool has_usage;
	size_t nr_attrs;
	/* The events seem to follow tasks. This decides the scope if there is no run note. */
	bool follows_tasks;
};

struct ledger *ledger_new(const struct ledger_window *window)
{
	static const struct ledger_window everything;
	struct ledger *ledger = g_new0(struct ledger, 1);

	window = window ? window : &everything;
	window_init(&ledger->window, window->from, window->until, window->cpus, window->nr_cpus);
	run_init(&ledger->run);
	ledger->listeners = listener_table_new();
	ledger->stalls = stalls_new();
	ledger->trust = trust_new(&ledger->window);
	ledger->payers = payers_new();
	ledger->tallies = per_cpu_new();
	return ledger;
}

void ledger_free(struct ledger *ledger)
{
	if (!ledger)
		return;
	g_ptr_array_unref(ledger->tallies);
	g_clear_pointer(&ledger->timeline, timeline_free);
	payers_free(ledger->payers);
	trust_free(ledger->trust);
	stalls_free(ledger->stalls);
	listener_table_free(ledger->listeners);
	run_clear(&ledger->run);
	window_clear(&ledger->window);
	g_free(ledger);
}

static enum bill_scope scope_of(const struct ledger *ledger)
{
	if (ledger->run.nr_starts)
		return ledger->run.note.scope;
	return ledger->follows_tasks || !ledger->measured_kinds ? SCOPE_TASKS : SCOPE_CPUS;
}

static enum overhead_source source_of_run(const struct ledger *ledger)
{
	const struct run *run = &ledger->run;

	if (run->note.source == OVERHEAD_BPF)
		return OVERHEAD_BPF;
	return ledger->measured_kinds || (run->nr_starts && !run->note.unavailable[0])
		       ? OVERHEAD_SERIES
		       : OVERHEAD_NONE;
}

static struct cost_model model_of(const struct ledger *ledger)
{
	const struct run *run = &ledger->run;

	return (struct cost_model){
		.scope = scope_of(ledger),
		.measured_kinds = ledger->measured_kinds & ~ledger->refused_kinds,
		.source = source_of_run(ledger),
		.not_inherited = run->note.flags & RUN_NOT_INHERITED,
		.further_events = run->further_events,
		.has_ring = run->note.ring_bytes,
		.has_chosen_cpus = ledger->window.cpus,
		.has_usage = ledger->has_usage,
		.has_calibration = run->has_calibration,
		.calibration = &run->calibration,
		/* Events stop before their tasks have finished exiting, so wait() reports more. */
		.cpu_time_scale = fmax(fraction(run->command_cpu_ns, ledger->all_scope_ns), 1),
		.sample_scale = 1,
		.all_recorder_ns = ledger->all_recorder_ns,
		.checked_drift = (double)run->note.drift_permille / 1000,
	};
}

/* Returns the timeline, which starts at @time if the run's start is unknown. */
static struct timeline *timeline_of(struct ledger *ledger, uint64_t time)
{
	const struct run_note *run = &ledger->run.note;
	uint64_t begin = run->begin ?: ledger->run_begin ?: time;
	/* Another recorder's file has no interval that would limit how fine its slots can be. */
	uint64_t slot_ns = ledger->run.nr_starts
				   ? run->interval_ns ?: PERF_OVERHEAD_INTERVAL_DEFAULT
				   : PERF_OVERHEAD_INTERVAL_MIN;

	if (!ledger->timeline)
		ledger->timeline = timeline_new(MAX(begin, ledger->window.from), slot_ns);
	return ledger->timeline;
}

void ledger_set_times(struct ledger *ledger, uint64_t begin, uint64_t from, uint64_t until)
{
	ledger->run_begin = begin;
	ledger->window.from = from;
	ledger->window.until = until ?: UINT64_MAX;
}

uint64_t ledger_extend(struct ledger *ledger, uint64_t time)
{
	if (time > ledger->window.from)
		timeline_extend(timeline_of(ledger, time), MIN(time, ledger->window.until));
	ledger->run_end = MAX(ledger->run_end, time);
	return ledger->run_end;
}

static void mark(struct ledger *ledger, uint64_t time, int cpu, enum bill_series series,
		 double count)
{
	if (time && window_has(&ledger->window, time, cpu))
		timeline_mark(timeline_of(ledger, time), cpu, series, time, count);
}

/*
 * Adds what happened on @cpu from @begin to @end, taking it to be spread evenly over that time.
 * Returns the share of it that was inside the window.
 */
static double add_tally(struct ledger *ledger, int cpu, const struct tally *tally, uint64_t begin,
			uint64_t end)
{
	const struct window *window = &ledger->window;
	uint64_t from = MAX(begin, window->from), until = MIN(end, window->until);
	double share = window_share(window, begin, end);
	struct cost_model model = model_of(ledger);
	struct tally inside = { 0 };

	ledger->all_scope_ns += tally->enabled_ns + tally->workload_ns;
	ledger->run_end = MAX(ledger->run_end, end);
	if (!window_has(window, 0, cpu) || share <= 0)
		return 0;
	if (!ledger->end || from < ledger->begin)
		ledger->begin = from;
	ledger->end = MAX(ledger->end, until);
	tally_add(&inside, tally, share);
	tally_add(per_cpu_get(ledger->tallies, cpu, sizeof(inside)), &inside, 1);
	timeline_add(timeline_of(ledger, from), &model, cpu, &inside, from, until);
	return share;
}

static void add_longest(struct ledger *ledger, int cpu, unsigned int kind, uint64_t ns, uint64_t at)
{
	if (at >= ledger->run.note.begin && window_has(&ledger->window, at, cpu))
		stalls_add_longest(ledger->stalls, cpu, kind, ns, at);
}

static void add_difference(struct ledger *ledger, const struct overhead_totals *earlier,
			   const struct overhead_totals *later)
{
	struct overhead_totals change = *later;
	struct tally tally;

	overhead_subtract(&change, earlier);
	tally = tally_of_overhead(&change);
	if (tally.enabled_ns < ALWAYS_ENABLED_ABOVE * (double)(later->time - earlier->time))
		ledger->follows_tasks = true;
	stalls_add_histogram(ledger->stalls, later->cpu, change.buckets,
			     add_tally(ledger, later->cpu, &tally, earlier->time, later->time));
}

/* In a ring, perfx's listeners end each record with a sample_id. A read gives none. */
static enum totals_source source_of_totals(const void *record, size_t size)
{
	struct perf_overhead_record head;

	memcpy(&head, record, sizeof(head));
	return size > head.head_size + (size_t)head.nr_entries * head.entry_size +
				       head.nr_buckets * sizeof(uint64_t)
		       ? TOTALS_FROM_RING
		       : TOTALS_FROM_READ;
}

/* With @is_opening, @record holds what an earlier file has billed, and is only subtracted. */
static bool add_totals(struct ledger *ledger, const void *record, size_t size, bool is_opening,
		       GError **error)
{
	struct listener_state *listener;
	struct overhead_totals totals;
	bool is_first;

	if (!overhead_decode(record, size, &totals, error))
		return false;
	listener = listener_table_get(ledger->listeners, &ledger->run.note, &totals, error);
	if (!listener)
		return false;
	totals.cpu = listener->latest.cpu;
	ledger->measured_kinds |= totals.kinds;
	is_first = !listener->latest.kinds;
	listener_table_note(ledger->listeners, listener, &totals,
			    is_opening ? TOTALS_AT_OPENING : source_of_totals(record, size));
	/* Where opening totals are lost, the first ones stand in, or earlier files would count. */
	if (is_first && consistency_lacks_opening(&ledger->run, ledger->listeners))
		is_opening = true;
	if (!is_opening) {
		for (unsigned int kind = 0; kind < NR_KINDS; kind++)
			add_longest(ledger, totals.cpu, kind, totals.entries[kind].max,
				    totals.entries[kind].max_at);
		/* A read may have overtaken this record in its ring. Only its maxima are new. */
		if (totals.time < listener->latest.time)
			return true;
		add_difference(ledger, &listener->latest, &totals);
	}
	listener->latest = totals;
	return true;
}

static bool add_probes(struct ledger *ledger, const void *payload, size_t size, GError **error)
{
	struct probe_note note;
	struct tally tally;

	note_copy(&note, sizeof(note), payload, size);
	if (!per_cpu_can_hold(note.cpu) || note.begin > note.end)
		return fail(error, EBADMSG,
			    "a note of the BPF probes has an impossible CPU or time");
	ledger->measured_kinds |= note.kinds & ((1U << PROBE_NOTE_KINDS) - 1);
	ledger->refused_kinds |= ~note.kinds;
	for (unsigned int kind = 0; kind < PROBE_NOTE_KINDS; kind++)
		add_longest(ledger, (int)note.cpu, kind, note.entries[kind].max,
			    note.entries[kind].max_at);
	tally = tally_of_probes(&note);
	stalls_add_histogram(ledger->stalls, (int)note.cpu, note.buckets,
			     add_tally(ledger, (int)note.cpu, &tally, note.begin, note.end));
	return true;
}

static bool add_usage(struct ledger *ledger, const void *payload, size_t size, GError **error)
{
	struct usage_note usage;
	struct tally tally, workload = { 0 };
	uint64_t workload_begin;

	note_copy(&usage, sizeof(usage), payload, size);
	if (!per_cpu_can_hold(usage.cpu) || usage.begin > usage.end)
		return fail(error, EBADMSG, "a usage note has an impossible CPU or time");
	tally = tally_of_usage(&usage);
	ledger->has_usage = true;
	ledger->run.setup_ns += (double)usage.setup_ns;
	trust_add_usage(ledger->trust, &usage);
	ledger->all_recorder_ns +=
		tally.recorder_ns * window_share(&ledger->window, usage.begin, usage.end);
	workload_begin = span_time_add_usage(&ledger->span, &ledger->window, &usage);
	workload.workload_ns = (double)usage.workload_ns;
	if (usage.workload_ns)
		add_tally(ledger, (int)usage.cpu, &workload, workload_begin, usage.end);
	add_tally(ledger, (int)usage.cpu, &tally, usage.begin, usage.end);
	return true;
}

static struct run_position position_of(const struct ledger *ledger)
{
	struct bill_cost cost;

	ledger_cost(ledger, -1, &cost);
	return (struct run_position){ (double)(ledger->end - ledger->begin), cost.total_ns };
}

static void add_pause(struct ledger *ledger, const void *payload, size_t size)
{
	struct pause_note note;

	note_copy(&note, sizeof(note), payload, size);
	pauses_switch(&ledger->pauses, note.paused, position_of(ledger));
}

bool ledger_add_note(struct ledger *ledger, unsigned int type, const void *payload, size_t size,
		     GError **error)
{
	switch (type) {
	case CARRIER_OVERHEAD:
	case CARRIER_OVERHEAD_BASE:
		return add_totals(ledger, payload, size, type == CARRIER_OVERHEAD_BASE, error);
	case CARRIER_PROBES:
		return add_probes(ledger, payload, size, error);
	case CARRIER_PAUSE:
		add_pause(ledger, payload, size);
		return true;
	case CARRIER_USAGE:
		return add_usage(ledger, payload, size, error);
	default:
		return run_add_note(&ledger->run, type, payload, size, error);
	}
}

bool ledger_add_carrier(struct ledger *ledger, const struct carrier *carrier, GError **error)
{
	struct cursor payload = carrier->payload;
	size_t size = cursor_left(&payload);
	const void *bytes = cursor_take(&payload, size);

	if (carrier->version != NOTE_VERSION)
		return true;
	return cursor_check(&payload, error) &&
	       ledger_add_note(ledger, carrier->subtype, bytes, size, error);
}

void ledger_add_attr(struct ledger *ledger, const struct perf_event_attr *attr, size_t nr_ids)
{
	if (!ledger->nr_attrs++)
		ledger->run.nr_first_ids = nr_ids;
	ledger->follows_tasks |= attr->enable_on_exec;
}

void ledger_add_lost(struct ledger *ledger, uint64_t time, int cpu, uint64_t records)
{
	ledger->span.has_gaps = true;
	trust_add_lost(ledger->trust, time, cpu, records);
	mark(ledger, time, cpu, SERIES_LOST, (double)records);
}

void ledger_add_throttle(struct ledger *ledger, uint64_t time, int cpu, uint64_t stream_id,
			 bool throttled)
{
	ledger->span.has_gaps = true;
	trust_add_throttle(ledger->trust, time, cpu, stream_id, throttled);
	mark(ledger, time, cpu, SERIES_THROTTLES, throttled);
}

void ledger_add_sample(struct ledger *ledger, uint64_t time, int cpu,
		       const struct perf_event_attr *attr, uint64_t period)
{
	span_time_add_sample(&ledger->span, attr, period, window_has(&ledger->window, time, cpu));
}

void ledger_add_activity(struct ledger *ledger, const struct task_activity *activity)
{
	if (ledger->run.nr_starts && ledger->run.note.scope != SCOPE_CPUS)
		return;
	/* A record without a time was synthesized from /proc, and cost the kernel nothing. */
	if (activity->time && activity->cpu >= 0 &&
	    window_has(&ledger->window, activity->time, activity->cpu))
		payers_add(ledger->payers, activity);
}

static struct tally sum_of_cpus(const struct ledger *ledger)
{
	struct tally sum = { 0 };

	for (int cpu = -1; cpu < per_cpu_end(ledger->tallies); cpu++) {
		const struct tally *tally = per_cpu_find(ledger->tallies, cpu);

		if (tally)
			tally_add(&sum, tally, 1);
	}
	return sum;
}

/* Returns the model for billing all that has been added, with a --time span's edges corrected. */
static struct cost_model billing_model(const struct ledger *ledger)
{
	const struct span_time *span = &ledger->span;
	struct cost_model model = model_of(ledger);
	struct tally sum;

	if (model.source == OVERHEAD_SERIES || (!span->all_samples && !span->cut_ns))
		return model;
	sum = sum_of_cpus(ledger);
	if (span->all_samples)
		model.sample_scale = fraction(span->inside_samples, tally_samples(&sum));
	model.cpu_time_scale *=
		span->cut_ns ? fraction(span_time_ns(span, sum.workload_ns), sum.workload_ns) : 1;
	return model;
}

static void cost_of_cpu(const struct ledger *ledger, const struct cost_model *model, int cpu,
			struct bill_cost *cost)
{
	static const struct tally nothing;
	const struct tally *tally = per_cpu_find(ledger->tallies, cpu);

	tally = tally ? tally : &nothing;
	/* For tasks, the CPU that the recorder ran on is unrelated to those of the workload. */
	cost_fill(model, tally, model->scope == SCOPE_CPUS ? cost_recorder_ns(model, tally) : NAN,
		  cost);
	stalls_fill_maxima(ledger->stalls, cpu, cost);
}

static void cost_of_run(const struct ledger *ledger, const struct cost_model *model,
			struct bill_cost *cost)
{
	struct tally sum = sum_of_cpus(ledger);
	double recorder_ns = 0;

	for (int cpu = -1; cpu < per_cpu_end(ledger->tallies); cpu++) {
		const struct tally *tally = per_cpu_find(ledger->tallies, cpu);

		if (tally)
			recorder_ns += cost_recorder_ns(model, tally);
	}
	cost_fill(model, &sum, recorder_ns, cost);
	for (int cpu = -1; cpu < per_cpu_end(ledger->tallies); cpu++)
		stalls_fill_maxima(ledger->stalls, cpu, cost);
}

void ledger_cost(const struct ledger *ledger, int cpu, struct bill_cost *cost)
{
	struct cost_model model = billing_model(ledger);

	if (cpu >= 0)
		cost_of_cpu(ledger, &model, cpu, cost);
	else
		cost_of_run(ledger, &model, cost);
}

static void fill_cpus(const struct ledger *ledger, const struct cost_model *model,
		      struct bill *bill)
{
	size_t room = 0;

	for (int number = 0; number < per_cpu_end(ledger->tallies); number++)
		room += per_cpu_find(ledger->tallies, number) != NULL;
	bill->cpus = g_new0(struct bill_cpu, room);
	for (int number = 0; number < per_cpu_end(ledger->tallies); number++) {
		const struct tally *tally = per_cpu_find(ledger->tallies, number);
		struct bill_cpu *cpu = &bill->cpus[bill->nr_cpus];
		double scope_ns;

		if (!tally)
			continue;
		scope_ns = cost_scope_ns(model, tally);
		cost_of_cpu(ledger, model, number, &cpu->cost);
		/* The recorder may have run on a CPU that is no part of the run. */
		if (!(scope_ns > 0) && !tally_samples(tally) && !(cpu->cost.measured_ns > 0))
			continue;
		cpu->cpu = number;
		cpu->samples = ledger->has_usage ? tally_samples(tally) * model->sample_scale : NAN;
		if (tally->offline_ns > 0)
			cpu->offline_ns = tally->online_ns + tally->offline_ns - scope_ns;
		bill->nr_cpus++;
		if (bill->scope == SCOPE_CPUS && !isnan(cpu->cost.percent) &&
		    (!bill->worst_cpu || cpu->cost.percent > bill->worst_cpu->cost.percent))
			bill->worst_cpu = cpu;
	}
}

static void fill_owners(struct bill *bill)
{
	bill->own_ns = bill->foreign_ns = NAN;
	if (!bill->available)
		return;
	bill->foreign_ns = 0;
	for (unsigned int kind = 0; kind < NR_KINDS; kind++)
		bill->foreign_ns += cost_foreign_ns(&bill->cost.kinds[kind]);
	bill->own_ns = bill->cost.total_ns - bill->foreign_ns;
}

static void fill_run(const struct ledger *ledger, const struct tally *sum, struct bill *bill)
{
	struct run_position paused = pauses_until(&ledger->pauses, position_of(ledger));
	const struct run *run = &ledger->run;

	bill->paused_ns = paused.elapsed_ns;
	bill->paused_cost_ns = isnan(bill->cost.total_ns) ? NAN : fmax(paused.total_ns, 0);
	bill->available = ledger->measured_kinds;
	bill->source = bill->available ? source_of_run(ledger) : OVERHEAD_NONE;
	if (!bill->available)
		bill->unavailable =
			g_strdup(run->note.unavailable[0] && run->note.source != OVERHEAD_BPF
					 ? run->note.unavailable
					 : "the recording holds no overhead records");
	bill->complete = run->nr_ends >= run->nr_starts;
	bill->begin = run->note.begin ?: ledger->run_begin ?: ledger->begin;
	bill->setup_ns = run->nr_starts ? run->setup_ns : NAN;
	bill->finish_ns = run->nr_ends ? run->finish_ns : NAN;
	bill->elapsed_ns = ledger->end ? (double)(ledger->end - ledger->begin) : NAN;
	bill->bytes = ledger->has_usage ? sum->bytes : NAN;
}

struct bill *ledger_bill(const struct ledger *ledger)
{
	struct bill *bill = g_new0(struct bill, 1);
	struct cost_model model = billing_model(ledger);
	struct tally sum = sum_of_cpus(ledger);

	bill->scope = model.scope;
	bill->denominator = bill->scope == SCOPE_CPUS ? "online_cpu_time" : "workload_cpu_time";
	cost_of_run(ledger, &model, &bill->cost);
	bill->calibrated = !isnan(bill->cost.estimated_ns);
	bill->estimated_spread_ns = cost_estimate_spread(&model, &sum);
	bill->samples = ledger->has_usage ? tally_samples(&sum) * model.sample_scale : NAN;
	bill->outside_scope_ns = cost_outside_scope_ns(&model, &sum);
	fill_run(ledger, &sum, bill);
	fill_owners(bill);
	fill_cpus(ledger, &model, bill);
	bill->inconsistencies = consistency_new_list();
	bill->missing = consistency_check_totals(&ledger->run, ledger->listeners, bill)
				? lower_bound_reason(&ledger->run, &model, &bill->cost)
				: g_strdup("some of the kernel's totals are missing");
	bill->lower_bound = bill->missing != NULL;
	range_fill(&model, &sum, bill->lower_bound, &bill->cost);
	for (size_t i = 0; i < bill->nr_cpus; i++)
		range_fill(&model, per_cpu_find(ledger->tallies, bill->cpus[i].cpu),
			   bill->lower_bound, &bill->cpus[i].cost);
	consistency_check_shares(&model, &sum, bill);
	stalls_fill(ledger->stalls, bill);
	if (ledger->timeline)
		timeline_fill(ledger->timeline, &model, ledger->tallies, bill);
	trust_fill(ledger->trust, &ledger->run, &sum, bill);
	payers_fill(ledger->payers, bill);
	advice_fill(&ledger->run, &sum, bill);
	return bill;
}
