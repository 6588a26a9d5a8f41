// SPDX-License-Identifier: GPL-2.0
#include "analysis/counts.h"

#include <math.h>

/* One row's counters in the current run. */
struct run_sum {
	double scaled;
	/* The enabled time of the counters that may be scaled: of all, and of those that ran. */
	double enabled_ns, enabled_ran_ns;
	bool ran;
};

struct row {
	struct count_row shown;
	struct run_sum run;
	GArray *counts;
};

struct count_table_state {
	GPtrArray *events;
	/* The set of rows, by index and aggr.key. */
	GHashTable *rows;
	/* For each event, the index of the event in whose rows it is counted. */
	unsigned int *counted_in;
	GArray *elapsed, *user, *system;
};

static guint row_hash(const void *key)
{
	const struct count_row *row = key;

	return g_int64_hash(&row->aggr.key) * 65599 + row->index;
}

static gboolean row_equal(const void *a, const void *b)
{
	const struct count_row *left = a, *right = b;

	return left->index == right->index && left->aggr.key == right->aggr.key;
}

static void row_free(void *data)
{
	g_array_unref(((struct row *)data)->counts);
	g_free(data);
}

static GArray *doubles_new(void)
{
	return g_array_new(false, false, sizeof(double));
}

struct count_table *count_table_new(const GPtrArray *events, enum count_split split, bool no_scale)
{
	struct count_table *counts = g_new0(struct count_table, 1);

	counts->split = split;
	counts->no_scale = no_scale;
	for (unsigned int i = 0; i < events->len; i++)
		counts->has_cgroups |= ((const struct event *)events->pdata[i])->cgroup != NULL;
	counts->rows = g_ptr_array_new_with_free_func(row_free);
	counts->state = g_new(struct count_table_state, 1);
	*counts->state = (struct count_table_state){ events_copy(events),
						     g_hash_table_new(row_hash, row_equal),
						     g_new(unsigned int, events->len),
						     doubles_new(),
						     doubles_new(),
						     doubles_new() };
	for (unsigned int i = 0; i < events->len; i++)
		counts->state->counted_in[i] = i;
	return counts;
}

/* A box that is missing, or in other units, would make the sum wrong. */
static bool can_be_summed(const struct event *a, const struct event *b)
{
	return a->scale == b->scale && !g_strcmp0(a->unit, b->unit) &&
	       !g_strcmp0(a->unsupported, b->unsupported);
}

static void merge_into_first(struct count_table_state *state, const GArray *boxes)
{
	const unsigned int *index = (const unsigned int *)boxes->data;
	struct event *first = state->events->pdata[index[0]];

	for (unsigned int i = 1; i < boxes->len; i++) {
		if (!can_be_summed(first, state->events->pdata[index[i]]))
			return;
	}
	for (unsigned int i = 1; i < boxes->len; i++)
		state->counted_in[index[i]] = index[0];
	g_free(first->name);
	first->name = g_strdup(first->merged_name);
}

void count_table_merge_boxes(struct count_table *counts)
{
	g_autoptr(GHashTable) sums = g_hash_table_new_full(g_str_hash, g_str_equal, g_free,
							   (GDestroyNotify)g_array_unref);
	g_autoptr(GHashTable) repeats =
		g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	GHashTableIter each;
	GArray *boxes;

	for (unsigned int i = 0; i < counts->state->events->len; i++) {
		const struct event *event = counts->state->events->pdata[i];
		const char *cgroup = event->cgroup ?: "";
		unsigned int repeat;
		char *key;

		if (!event->merged_name)
			continue;
		/* An event that the user has given twice makes two sums. */
		key = g_strdup_printf("%u %s %s", event->attr.type, event->merged_name, cgroup);
		repeat = GPOINTER_TO_UINT(g_hash_table_lookup(repeats, key));
		g_hash_table_insert(repeats, key, GUINT_TO_POINTER(repeat + 1));
		key = g_strdup_printf("%u %s %s", repeat, event->merged_name, cgroup);
		boxes = g_hash_table_lookup(sums, key);
		boxes = boxes ? g_array_ref(boxes) : g_array_new(false, false, sizeof(i));
		g_hash_table_insert(sums, key, g_array_append_val(boxes, i));
	}
	g_hash_table_iter_init(&each, sums);
	while (g_hash_table_iter_next(&each, NULL, (void **)&boxes))
		merge_into_first(counts->state, boxes);
}

const struct count_row *count_table_row(const struct count_table *counts, unsigned int index,
					uint64_t aggr_key)
{
	const struct count_row key = { .index = index, .aggr.key = aggr_key };

	return g_hash_table_lookup(counts->state->rows, &key);
}

static struct row *row_for(struct count_table *counts, unsigned int index,
			   const struct aggr_id *aggr)
{
	struct row *row = (struct row *)count_table_row(counts, index, aggr->key);

	if (row)
		return row;
	row = g_new0(struct row, 1);
	row->shown = (struct count_row){ counts->state->events->pdata[index], index, *aggr,
					 .metric = NAN };
	row->counts = doubles_new();
	g_ptr_array_add(counts->rows, row);
	g_hash_table_add(counts->state->rows, row);
	return row;
}

void count_table_add(struct count_table *counts, unsigned int index, const struct aggr_id *aggr,
		     const struct reading *reading)
{
	struct row *row = row_for(counts, counts->state->counted_in[index], aggr);
	double value = (double)reading->value, enabled = (double)reading->enabled_ns;
	double running = (double)reading->running_ns;

	row->shown.nr_cpus += reading->new_cpu && !counts->runs && row->shown.index == index;
	row->shown.raw += value;
	row->shown.enabled_ns += enabled;
	row->shown.running_ns += running;
	row->run.ran |= running > 0;
	if (counts->no_scale || reading->confined) {
		row->run.scaled += value;
		return;
	}
	row->shown.scaled |= running < enabled;
	row->run.enabled_ns += enabled;
	if (running > 0) {
		row->run.scaled += running < enabled ? value * enabled / running : value;
		row->run.enabled_ran_ns += enabled;
	}
}

static void append_known(GArray *values, double value)
{
	if (!isnan(value))
		g_array_append_val(values, value);
}

void count_table_end_run(struct count_table *counts, const struct run_times *times)
{
	for (unsigned int i = 0; i < counts->rows->len; i++) {
		struct row *row = counts->rows->pdata[i];
		struct run_sum *run = &row->run;

		/* Counters that never ran are assumed to count at the rate of those that did. */
		if (run->enabled_ran_ns > 0)
			run->scaled *= run->enabled_ns / run->enabled_ran_ns;
		append_known(row->counts, run->ran ? run->scaled : NAN);
		*run = (struct run_sum){ 0 };
	}
	append_known(counts->state->elapsed, times->elapsed);
	append_known(counts->state->user, times->user);
	append_known(counts->state->system, times->system);
	counts->runs++;
}

static struct summary summarize(const GArray *values)
{
	return stats_summarize((const double *)values->data, values->len);
}

/* An event that did not open gets a row wherever the other events have one. */
static void add_missing_rows(struct count_table *counts)
{
	static const struct aggr_id nowhere;
	const GPtrArray *events = counts->state->events;
	unsigned int opened = counts->rows->len;

	for (unsigned int index = 0; index < events->len; index++) {
		if (!((const struct event *)events->pdata[index])->unsupported ||
		    counts->state->counted_in[index] != index)
			continue;
		if (!opened)
			row_for(counts, index, &nowhere);
		for (unsigned int i = 0; i < opened; i++) {
			const struct count_row *other = counts->rows->pdata[i];

			if (!other->event->tool || !counts->split)
				row_for(counts, index, &other->aggr)->shown.nr_cpus =
					other->nr_cpus;
		}
	}
}

static bool needs_counter(const struct event *event)
{
	return event->attr.type != PERF_TYPE_SOFTWARE && event->attr.type != PERF_TYPE_TRACEPOINT &&
	       event->attr.type != PERF_TYPE_BREAKPOINT;
}

static const char *why_not_counted(const struct count_row *row, bool others_had_counters)
{
	if (row->event->tool)
		return "it is known only for a command that is measured by itself, from start to end";
	if (row->event->cpus && !row->event->uncore)
		return "the task did not run on its CPUs, or another program holds the counters";
	/* A pinned event that gets no hardware counter reads as zero, its times included. */
	if (!row->enabled_ns && !(row->event->leader->attr.pinned && needs_counter(row->event)))
		return "nothing that it watches ran while it was enabled";
	if (others_had_counters)
		return "no counter was free: the run was too short for its turn, or another program (or kernel.nmi_watchdog) holds the counters";
	return "no counter was free: another program (or kernel.nmi_watchdog) probably holds the counters";
}

static void finish_row(struct row *row, unsigned int runs, bool others_had_counters)
{
	struct count_row *shown = &row->shown;

	shown->counts = summarize(row->counts);
	shown->running_percent =
		shown->enabled_ns > 0 ? MIN(100, 100 * shown->running_ns / shown->enabled_ns) : NAN;
	shown->raw /= runs;
	shown->enabled_ns /= runs;
	shown->running_ns /= runs;
	if (shown->event->unsupported) {
		shown->status = shown->event->busy ? COUNT_NOT_COUNTED : COUNT_NOT_SUPPORTED;
		shown->reason = shown->event->unsupported;
	} else if (!row->counts->len) {
		shown->status = COUNT_NOT_COUNTED;
		shown->reason = why_not_counted(shown, others_had_counters);
	}
}

/* As in perf: CPUs and threads go under each event, and events under each core or socket. */
static int compare_rows(const void *a, const void *b, void *data)
{
	const struct count_row *left = *(void *const *)a, *right = *(void *const *)b;
	enum count_split split = ((const struct count_table *)data)->split;
	int by_aggr = (left->aggr.key > right->aggr.key) - (left->aggr.key < right->aggr.key);
	int by_event = (int)left->index - (int)right->index;

	if (split == SPLIT_CPU || split == SPLIT_THREAD)
		return by_event ? by_event : by_aggr;
	return by_aggr ? by_aggr : by_event;
}

void count_table_finish(struct count_table *counts)
{
	bool had_counters = false;

	add_missing_rows(counts);
	for (unsigned int i = 0; i < counts->rows->len; i++) {
		const struct row *row = counts->rows->pdata[i];

		had_counters |= needs_counter(row->shown.event) && row->counts->len;
	}
	for (unsigned int i = 0; i < counts->rows->len; i++)
		finish_row(counts->rows->pdata[i], MAX(counts->runs, 1), had_counters);
	g_ptr_array_sort_with_data(counts->rows, compare_rows, counts);
	counts->elapsed_by_run = counts->state->elapsed;
	counts->elapsed = summarize(counts->state->elapsed);
	counts->user = summarize(counts->state->user);
	counts->system = summarize(counts->state->system);
	count_table_derive_metrics(counts, counts->state->events);
}

void count_table_free(struct count_table *counts)
{
	if (!counts)
		return;
	g_hash_table_unref(counts->state->rows);
	g_ptr_array_unref(counts->rows);
	g_free(counts->state->counted_in);
	g_ptr_array_unref(counts->state->events);
	g_array_unref(counts->state->elapsed);
	g_array_unref(counts->state->user);
	g_array_unref(counts->state->system);
	g_free(counts->state);
	g_free(counts);
}
