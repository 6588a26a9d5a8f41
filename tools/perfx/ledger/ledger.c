// SPDX-License-Identifier: GPL-2.0
/* Enters notes into the books. */
#include "ledger/books.h"

#include <errno.h>
#include <string.h>

static guint listener_hash(gconstpointer key)
{
	const struct overhead_totals *totals = key;

	return g_int64_hash(&totals->id) * 8191 + (guint)totals->cpu;
}

static gboolean listener_equal(gconstpointer left, gconstpointer right)
{
	const struct overhead_totals *a = left, *b = right;

	return a->id == b->id && a->cpu == b->cpu;
}

struct ledger *ledger_new(const struct ledger_window *window)
{
	struct ledger *ledger = g_new0(struct ledger, 1);

	ledger->from = window ? window->from : 0;
	ledger->until = window && window->until ? window->until : UINT64_MAX;
	if (window && window->nr_cpus) {
		ledger->wanted_cpus = g_new0(bool, LEDGER_MAX_CPUS);
		for (size_t i = 0; i < window->nr_cpus; i++) {
			if (window->cpus[i] >= 0 && window->cpus[i] < LEDGER_MAX_CPUS)
				ledger->wanted_cpus[window->cpus[i]] = true;
		}
	}
	ledger->cpus = g_ptr_array_new_with_free_func(g_free);
	ledger->listeners = g_hash_table_new_full(listener_hash, listener_equal, g_free, NULL);
	ledger->first_of_id = g_hash_table_new(g_int64_hash, g_int64_equal);
	ledger->events = g_array_new(FALSE, TRUE, sizeof(struct event_note));
	ledger->throttled = g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, NULL);
	calibration_init(&ledger->calibration);
	return ledger;
}

void ledger_free(struct ledger *ledger)
{
	if (!ledger)
		return;
	payers_free(ledger->payers);
	g_hash_table_unref(ledger->throttled);
	g_array_unref(ledger->events);
	g_hash_table_unref(ledger->first_of_id);
	g_hash_table_unref(ledger->listeners);
	g_ptr_array_unref(ledger->cpus);
	g_free(ledger->wanted_cpus);
	g_free(ledger);
}

enum bill_scope ledger_scope(const struct ledger *ledger)
{
	if (ledger->nr_runs)
		return ledger->run.scope;
	return ledger->follows_tasks || !ledger_listened(ledger) ? SCOPE_TASKS : SCOPE_CPUS;
}

static bool is_cpu(int64_t cpu)
{
	return cpu >= -1 && cpu < LEDGER_MAX_CPUS;
}

bool ledger_wants(const struct ledger *ledger, uint64_t time, int cpu)
{
	if (time && (time < ledger->from || time > ledger->until))
		return false;
	return is_cpu(cpu) && (!ledger->wanted_cpus || (cpu >= 0 && ledger->wanted_cpus[cpu]));
}

struct cpu_book *ledger_find_cpu(const struct ledger *ledger, int cpu)
{
	return cpu >= -1 && cpu + 1 < (int)ledger->cpus->len ? ledger->cpus->pdata[cpu + 1] : NULL;
}

struct cpu_book *ledger_open_cpu(struct ledger *ledger, int cpu)
{
	struct cpu_book *book = ledger_find_cpu(ledger, cpu);

	if (book || !ledger_wants(ledger, 0, cpu))
		return book;
	if (cpu + 1 >= (int)ledger->cpus->len)
		g_ptr_array_set_size(ledger->cpus, cpu + 2);
	book = g_new0(struct cpu_book, 1);
	book->cpu = cpu;
	ledger->cpus->pdata[cpu + 1] = book;
	return book;
}

double ledger_since_begin(const struct ledger *ledger, uint64_t time)
{
	uint64_t begin = ledger->run.begin ? ledger->run.begin : ledger->begin;

	if (!time || !begin)
		return NAN;
	return time > begin ? (double)(time - begin) : 0;
}

/* How much of what happened from @begin to @end is in the window, if it was spread evenly. */
static double share_inside(const struct ledger *ledger, uint64_t begin, uint64_t end)
{
	uint64_t from = MAX(begin, ledger->from), until = MIN(end, ledger->until);

	if (from > until)
		return 0;
	return end > begin ? (double)(until - from) / (double)(end - begin) : 1;
}

/* Returns the share that was entered. */
static double enter(struct ledger *ledger, int cpu, const struct tally *tally, uint64_t begin,
		    uint64_t end)
{
	uint64_t from = MAX(begin, ledger->from), until = MIN(end, ledger->until);
	struct cpu_book *book = ledger_open_cpu(ledger, cpu);
	double share = share_inside(ledger, begin, end);
	struct tally inside = { 0 };

	ledger->noted_scope_ns += tally->enabled_ns + tally->workload_ns;
	if (!book || share <= 0)
		return 0;
	if (!ledger->end || from < ledger->begin)
		ledger->begin = from;
	ledger->end = MAX(ledger->end, until);
	tally_add(&inside, tally, share);
	tally_add(&book->tally, &inside, 1);
	timeline_add(ledger, book, &inside, from, until);
	return share;
}

static void enter_longest(struct ledger *ledger, const struct overhead_totals *totals)
{
	struct cpu_book *book = ledger_open_cpu(ledger, totals->cpu);

	for (unsigned int kind = 0; book && kind < NR_KINDS; kind++) {
		const struct perf_overhead_entry *entry = &totals->entries[kind];

		if (entry->max > book->longest[kind].ns && entry->max_at >= ledger->run.begin &&
		    ledger_wants(ledger, entry->max_at, totals->cpu))
			book->longest[kind] = (struct longest){ entry->max, entry->max_at };
	}
}

static void enter_change(struct ledger *ledger, const struct overhead_totals *change,
			 uint64_t begin)
{
	struct tally tally = { .enabled_ns = (double)change->time_enabled };
	double share;

	for (unsigned int kind = 0; kind < NR_KINDS; kind++) {
		const struct perf_overhead_entry *entry = &change->entries[kind];

		tally.count[kind] = (double)entry->count;
		tally.nested[kind] = (double)entry->nested;
		tally.time[kind] = (double)entry->time;
		tally.foreign[kind] = (double)entry->foreign;
	}
	share = enter(ledger, change->cpu, &tally, MIN(begin, change->time), change->time);
	for (unsigned int i = 0; i < NR_BUCKETS; i++)
		ledger->buckets[i] += share * (double)change->buckets[i];
}

/* Where a listener's first totals must have started. */
static uint64_t opening_time(const struct ledger *ledger, const struct overhead_totals *totals)
{
	uint64_t at_latest = totals->time - MIN(totals->time, totals->time_enabled);

	/* A CPU's listener may have been opened late, when the CPU came back. */
	if (!ledger->run.begin || ledger->run.scope == SCOPE_CPUS)
		return MAX(at_latest, ledger->run.begin);
	return ledger->run.begin;
}

/* A listener that is bound to a CPU has the same totals there as in its sum over all CPUs. */
static int cpu_of(const struct ledger *ledger, const struct overhead_totals *totals)
{
	const struct overhead_totals *first = g_hash_table_lookup(ledger->first_of_id, &totals->id);

	if (first && (totals->cpu == -1 || (first->cpu == -1 && first->time_enabled)))
		return first->cpu;
	return totals->cpu;
}

static bool add_totals(struct ledger *ledger, const void *record, size_t size, bool is_base,
		       GError **error)
{
	struct overhead_totals totals, change, *latest;

	if (!overhead_decode(record, size, &totals, error))
		return false;
	if (!is_cpu(totals.cpu))
		return fail(error, EBADMSG, "an overhead record names CPU %d; the limit is %d CPUs",
			    totals.cpu, LEDGER_MAX_CPUS);
	totals.cpu = cpu_of(ledger, &totals);
	latest = g_hash_table_lookup(ledger->listeners, &totals);
	if (!latest) {
		if (g_hash_table_size(ledger->listeners) >= LEDGER_MAX_LISTENERS)
			return fail(error, EFBIG, "there are more than %d listeners",
				    LEDGER_MAX_LISTENERS);
		latest = g_new0(struct overhead_totals, 1);
		latest->id = totals.id;
		latest->cpu = totals.cpu;
		latest->time = MIN(opening_time(ledger, &totals), totals.time);
		g_hash_table_add(ledger->listeners, latest);
		if (!g_hash_table_contains(ledger->first_of_id, &latest->id))
			g_hash_table_insert(ledger->first_of_id, &latest->id, latest);
	}
	ledger->measured_kinds |= totals.kinds;
	if (is_base) {
		*latest = totals;
		return true;
	}
	enter_longest(ledger, &totals);
	/* A record that a later read has overtaken holds nothing else that is new. */
	if (totals.time < latest->time)
		return true;
	change = totals;
	overhead_subtract(&change, latest);
	/* A CPU's listener is enabled all the time; a task's only while the task runs. */
	if ((double)change.time_enabled < 0.9 * (double)(totals.time - latest->time))
		ledger->follows_tasks = true;
	enter_change(ledger, &change, latest->time);
	*latest = totals;
	return true;
}

/* Fields that an older writer did not know are zero; those of a later one are dropped. */
static void copy_note(void *note, size_t room, const void *payload, size_t size)
{
	memset(note, 0, room);
	memcpy(note, payload, MIN(size, room));
}

static bool add_run(struct ledger *ledger, const void *payload, size_t size, GError **error)
{
	struct run_note run;

	copy_note(&run, sizeof(run), payload, size);
	if (run.scope > SCOPE_CGROUPS)
		return fail(error, EBADMSG, "a run has the unknown scope %" G_GUINT64_FORMAT,
			    run.scope);
	run.unavailable[sizeof(run.unavailable) - 1] = '\0';
	if (ledger->nr_runs++)
		run.begin = ledger->run.begin;
	ledger->run = run;
	ledger->setup_ns += (double)run.setup_ns;
	return true;
}

static bool add_event(struct ledger *ledger, const void *payload, size_t size, GError **error)
{
	struct event_note event;

	copy_note(&event, sizeof(event), payload, size);
	if (event.index > ledger->events->len)
		return fail(error, EBADMSG, "the facts of event %" G_GUINT64_FORMAT " are early",
			    event.index);
	/* They serve only advice and trust, which can do without the rest. */
	if (event.index >= LEDGER_MAX_EVENTS)
		return true;
	event.name[sizeof(event.name) - 1] = '\0';
	event.pmu[sizeof(event.pmu) - 1] = '\0';
	if (event.index == ledger->events->len)
		g_array_set_size(ledger->events, ledger->events->len + 1);
	g_array_index(ledger->events, struct event_note, event.index) = event;
	return true;
}

static bool add_usage(struct ledger *ledger, const void *payload, size_t size, GError **error)
{
	struct usage_note usage;
	struct tally tally;

	copy_note(&usage, sizeof(usage), payload, size);
	if (!is_cpu(usage.cpu) || usage.begin > usage.end)
		return fail(error, EBADMSG, "a usage note has an impossible CPU or time");
	tally = (struct tally){
		.online_ns = (double)usage.online_ns,
		.offline_ns = (double)usage.offline_ns,
		.busy_ns = (double)usage.busy_ns,
		.workload_ns = (double)usage.workload_ns,
		.recorder_ns = (double)usage.recorder_ns,
		.upkeep_ns = (double)usage.upkeep_ns,
		.records = (double)usage.records,
		.bytes = (double)usage.bytes,
		.switches = (double)usage.switches,
		.chains = (double)usage.chains,
		.frames = (double)usage.frames,
		.stacks = (double)usage.stacks,
		.stack_bytes = (double)usage.stack_bytes,
		.stack_room_bytes = (double)usage.stack_room_bytes,
		.stack_frames = (double)usage.stack_frames,
	};
	for (unsigned int source = 0; source < NR_SOURCES; source++)
		tally.samples[source] = (double)usage.samples[source];
	ledger->has_usage = true;
	trust_add_noted_losses(ledger, &usage);
	ledger->recorder_ns += tally.recorder_ns * share_inside(ledger, usage.begin, usage.end);
	enter(ledger, (int)usage.cpu, &tally, usage.begin, usage.end);
	return true;
}

static void add_end(struct ledger *ledger, const void *payload, size_t size)
{
	struct end_note end;

	copy_note(&end, sizeof(end), payload, size);
	ledger->nr_ends++;
	ledger->command_cpu_ns += (double)end.command_cpu_ns;
	ledger->finish_ns += (double)end.finish_ns;
	ledger->ceiling_after_hz = (double)end.ceiling_hz;
}

static bool add_calibration(struct ledger *ledger, const void *payload, size_t size, GError **error)
{
	g_autofree char *text = g_strndup(payload, size);

	ledger->has_calibration = calibration_parse(text, &ledger->calibration, error);
	return ledger->has_calibration;
}

bool ledger_add_note(struct ledger *ledger, unsigned int type, const void *payload, size_t size,
		     GError **error)
{
	switch (type) {
	case CARRIER_OVERHEAD:
	case CARRIER_OVERHEAD_BASE:
		return add_totals(ledger, payload, size, type == CARRIER_OVERHEAD_BASE, error);
	case CARRIER_USAGE:
		return add_usage(ledger, payload, size, error);
	case CARRIER_CALIBRATION:
		return add_calibration(ledger, payload, size, error);
	case CARRIER_RUN_FACTS:
		return add_run(ledger, payload, size, error);
	case CARRIER_EVENT_FACTS:
		return add_event(ledger, payload, size, error);
	case CARRIER_RUN_END:
		add_end(ledger, payload, size);
		return true;
	case CARRIER_RATE_CHANGE:
		ledger->rate_changed = true;
		return true;
	default:
		return true;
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

void ledger_add_attr(struct ledger *ledger, const struct perf_event_attr *attr)
{
	ledger->follows_tasks |= attr->enable_on_exec;
}
