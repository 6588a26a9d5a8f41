// SPDX-License-Identifier: GPL-2.0
#include "analysis/counts.h"

#include <math.h>

/* One row's counters in the current run. */
struct run_sum {
	double scaled;
	/* Of those that may be scaled: all, and the ones that ran at all. */
	double enabled_ns, enabled_ran_ns;
	bool ran;
};

struct row {
	struct count_row shown;
	struct run_sum run;
	GArray *counts;
};

struct sheet_state {
	GPtrArray *events;
	/* The set of rows, by index and place. */
	GHashTable *rows;
	GArray *elapsed, *user, *system;
};

static guint row_hash(const void *key)
{
	const struct count_row *row = key;

	return g_int64_hash(&row->place.key) * 65599 + row->index;
}

static gboolean row_equal(const void *a, const void *b)
{
	const struct count_row *left = a, *right = b;

	return left->index == right->index && left->place.key == right->place.key;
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

struct sheet *sheet_new(const GPtrArray *events, enum count_split split, bool no_scale)
{
	struct sheet *sheet = g_new0(struct sheet, 1);

	sheet->split = split;
	sheet->no_scale = no_scale;
	for (unsigned int i = 0; i < events->len; i++)
		sheet->has_cgroups |= ((const struct event *)events->pdata[i])->cgroup != NULL;
	sheet->rows = g_ptr_array_new_with_free_func(row_free);
	sheet->state = g_new(struct sheet_state, 1);
	*sheet->state =
		(struct sheet_state){ events_copy(events), g_hash_table_new(row_hash, row_equal),
				      doubles_new(), doubles_new(), doubles_new() };
	return sheet;
}

const struct count_row *sheet_row(const struct sheet *sheet, unsigned int index, uint64_t place)
{
	const struct count_row key = { .index = index, .place.key = place };

	return g_hash_table_lookup(sheet->state->rows, &key);
}

static struct row *row_for(struct sheet *sheet, unsigned int index, const struct count_place *place)
{
	struct row *row = (struct row *)sheet_row(sheet, index, place->key);

	if (row)
		return row;
	row = g_new0(struct row, 1);
	row->shown = (struct count_row){ sheet->state->events->pdata[index], index, *place,
					 .metric = NAN };
	row->counts = doubles_new();
	g_ptr_array_add(sheet->rows, row);
	g_hash_table_add(sheet->state->rows, row);
	return row;
}

void sheet_add(struct sheet *sheet, unsigned int index, const struct count_place *place,
	       const struct reading *reading)
{
	struct row *row = row_for(sheet, index, place);
	double value = (double)reading->value, enabled = (double)reading->enabled_ns;
	double running = (double)reading->running_ns;

	row->shown.nr_cpus += reading->new_cpu && !sheet->runs;
	row->shown.raw += value;
	row->shown.enabled_ns += enabled;
	row->shown.running_ns += running;
	row->run.ran |= running > 0;
	if (sheet->no_scale || reading->confined) {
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

void sheet_end_run(struct sheet *sheet, const struct run_times *times)
{
	for (unsigned int i = 0; i < sheet->rows->len; i++) {
		struct row *row = sheet->rows->pdata[i];
		struct run_sum *run = &row->run;

		/* Counters that never had a turn are taken to be like those that did. */
		if (run->enabled_ran_ns > 0)
			run->scaled *= run->enabled_ns / run->enabled_ran_ns;
		append_known(row->counts, run->ran ? run->scaled : NAN);
		*run = (struct run_sum){ 0 };
	}
	append_known(sheet->state->elapsed, times->elapsed);
	append_known(sheet->state->user, times->user);
	append_known(sheet->state->system, times->system);
	sheet->runs++;
}

static struct summary summarize(const GArray *values)
{
	return stats_summarize((const double *)values->data, values->len);
}

/* An event that did not open has a row wherever the others have. */
static void add_missing_rows(struct sheet *sheet)
{
	static const struct count_place nowhere;
	const GPtrArray *events = sheet->state->events;
	unsigned int opened = sheet->rows->len;

	for (unsigned int index = 0; index < events->len; index++) {
		if (!((const struct event *)events->pdata[index])->unsupported)
			continue;
		if (!opened)
			row_for(sheet, index, &nowhere);
		for (unsigned int i = 0; i < opened; i++) {
			const struct count_row *other = sheet->rows->pdata[i];

			if (!other->event->tool || !sheet->split)
				row_for(sheet, index, &other->place)->shown.nr_cpus =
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
		return "it is known only for a command that is measured from start to end";
	/* A pinned event that finds no counter loses its times as well. */
	if (!row->enabled_ns && !(row->event->leader->attr.pinned && needs_counter(row->event)))
		return "nothing that it watches ran while it was enabled";
	if (row->event->cpus && !row->event->uncore)
		return "the task did not run on its CPUs, or another program holds the counters";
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
	enum count_split split = ((const struct sheet *)data)->split;
	int by_place = (left->place.key > right->place.key) - (left->place.key < right->place.key);
	int by_event = (int)left->index - (int)right->index;

	if (split == SPLIT_CPU || split == SPLIT_THREAD)
		return by_event ? by_event : by_place;
	return by_place ? by_place : by_event;
}

void sheet_finish(struct sheet *sheet)
{
	bool had_counters = false;

	add_missing_rows(sheet);
	for (unsigned int i = 0; i < sheet->rows->len; i++) {
		const struct row *row = sheet->rows->pdata[i];

		had_counters |= needs_counter(row->shown.event) && row->counts->len;
	}
	for (unsigned int i = 0; i < sheet->rows->len; i++)
		finish_row(sheet->rows->pdata[i], MAX(sheet->runs, 1), had_counters);
	g_ptr_array_sort_with_data(sheet->rows, compare_rows, sheet);
	sheet->elapsed = summarize(sheet->state->elapsed);
	sheet->user = summarize(sheet->state->user);
	sheet->system = summarize(sheet->state->system);
	sheet_derive_metrics(sheet, sheet->state->events);
}

void sheet_free(struct sheet *sheet)
{
	if (!sheet)
		return;
	g_hash_table_unref(sheet->state->rows);
	g_ptr_array_unref(sheet->rows);
	g_ptr_array_unref(sheet->state->events);
	g_array_unref(sheet->state->elapsed);
	g_array_unref(sheet->state->user);
	g_array_unref(sheet->state->system);
	g_free(sheet->state);
	g_free(sheet);
}
