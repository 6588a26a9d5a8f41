// SPDX-License-Identifier: GPL-2.0
#include "analysis/profile_diff.h"

#include <math.h>

/* A normal variable lies within this many standard deviations 95 times in 100. */
#define DEVIATIONS 1.96

static guint name_hash(const char *name)
{
	return name ? g_str_hash(name) : 0;
}

static guint key_hash(const void *data)
{
	const struct row_key *key = data;

	return name_hash(key->symbol ? key->symbol->name : key->object) + 3 * name_hash(key->comm) +
	       5 * name_hash(key->srcline) + 7 * name_hash(key->trace) +
	       11 * name_hash(key->cgroup) + 13 * (guint)key->pid + 17 * (guint)key->tid +
	       19 * (guint)key->cpu;
}

static int compare_symbols(const struct symbol *left, const struct symbol *right)
{
	if (!left || !right)
		return !right - !left;
	return strcmp(left->name, right->name)
		       ?: left->inlined - right->inlined ?: left->object->kernel - right->object->kernel;
}

static int compare_keys(const struct row_key *left, const struct row_key *right)
{
	int order = g_strcmp0(left->comm, right->comm);

	order = order ?: g_strcmp0(left->object, right->object);
	order = order ?: compare_symbols(left->symbol, right->symbol);
	order = order ?: g_strcmp0(left->srcline, right->srcline);
	order = order ?: g_strcmp0(left->cgroup, right->cgroup);
	order = order ?: g_strcmp0(left->trace, right->trace);
	order = order ?: (left->pid > right->pid) - (left->pid < right->pid);
	order = order ?: (left->tid > right->tid) - (left->tid < right->tid);
	return order ?: left->cpu - right->cpu;
}

static gboolean key_equal(const void *a, const void *b)
{
	return !compare_keys(a, b);
}

static void add_rows(struct diff_event *event, GHashTable *rows, enum diff_side side)
{
	const GPtrArray *own = event->side[side] ? event->side[side]->rows : NULL;

	for (guint i = 0; own && i < own->len; i++) {
		const struct row *row = own->pdata[i];
		struct diff_row *pair = g_hash_table_lookup(rows, &row->key);

		if (!pair) {
			pair = g_new0(struct diff_row, 1);
			pair->key = row->key;
			g_hash_table_add(rows, pair);
			g_ptr_array_add(event->rows, pair);
		}
		weight_add(&pair->self[side], row->self);
	}
}

/*
 * If a row's true share is P on both sides, and they have N and M samples, the difference of the
 * two measured shares has the variance P * (1 - P) * (1 / N + 1 / M). With 10% of 4,000 samples on
 * each side, the noise is 1.96 * sqrt(0.1 * 0.9 * 2 / 4000), or 1.3 points.
 */
static void fill_figures(struct diff_row *row, const struct diff_event *event)
{
	double samples[NR_SIDES], share = 0;

	for (enum diff_side side = BEFORE; side < NR_SIDES; side++) {
		const struct profile_event *whole = event->side[side];

		row->percent[side] = whole ? profile_percent(whole, row->self[side].period) : NAN;
		/* The samples that the filters left out are part of the whole too. */
		samples[side] = whole ? (double)whole->selected.samples * 100 /
						profile_percent(whole, whole->selected.period)
				      : NAN;
		share += row->percent[side] / 100 * samples[side];
	}
	share /= samples[BEFORE] + samples[AFTER];
	row->delta = row->percent[AFTER] - row->percent[BEFORE];
	row->noise = 100 * DEVIATIONS *
		     sqrt(fabs(share * (1 - share)) * (1 / samples[BEFORE] + 1 / samples[AFTER]));
	row->ratio = row->self[BEFORE].period && event->side[AFTER]
			     ? (double)row->self[AFTER].period / (double)row->self[BEFORE].period
			     : NAN;
}

static double rank_of(const struct diff_row *row, enum diff_method method)
{
	if (isnan(row->delta))
		return fmax(row->percent[BEFORE], row->percent[AFTER]);
	if (method == DIFF_RATIO)
		return isnan(row->ratio) ? INFINITY : row->ratio;
	return method == DIFF_DELTA ? row->delta : fabs(row->delta);
}

static int largest_change_first(const void *a, const void *b, void *method)
{
	const struct diff_row *left = *(void *const *)a, *right = *(void *const *)b;
	double ours = rank_of(left, *(enum diff_method *)method);
	double theirs = rank_of(right, *(enum diff_method *)method);

	return (ours < theirs) - (ours > theirs) ?: compare_keys(&left->key, &right->key);
}

static void add_event(GArray *events, const struct profile_event *before,
		      const struct profile_event *after, enum diff_method method)
{
	struct diff_event event = { { before, after }, g_ptr_array_new_with_free_func(g_free) };
	g_autoptr(GHashTable) rows = g_hash_table_new(key_hash, key_equal);

	add_rows(&event, rows, BEFORE);
	add_rows(&event, rows, AFTER);
	for (guint i = 0; i < event.rows->len; i++)
		fill_figures(event.rows->pdata[i], &event);
	g_ptr_array_sort_with_data(event.rows, largest_change_first, &method);
	g_array_append_val(events, event);
}

/* Recorders spell one event differently, as "cycles:P" and "cycles". A tracepoint's ID varies. */
static bool is_same_event(const struct profile_event *a, const struct profile_event *b,
			  bool by_name)
{
	if (by_name)
		return g_str_equal(a->name, b->name);
	return a->type == b->type && a->config == b->config && a->type != PERF_TYPE_TRACEPOINT;
}

static void clear_event(void *element)
{
	g_ptr_array_unref(((struct diff_event *)element)->rows);
}

GArray *profile_diff(const struct profile *before, const struct profile *after,
		     enum diff_method method)
{
	GArray *events = g_array_new(false, false, sizeof(struct diff_event));
	g_autofree const struct profile_event **partners =
		g_new0(const struct profile_event *, before->nr_events + 1);
	g_autofree bool *taken = g_new0(bool, after->nr_events + 1);

	g_array_set_clear_func(events, clear_event);
	for (int by_name = 1; by_name >= 0; by_name--) {
		for (unsigned int i = 0; i < before->nr_events; i++) {
			for (unsigned int k = 0; k < after->nr_events && !partners[i]; k++) {
				if (taken[k] || !before->events[i].rows->len ||
				    !after->events[k].rows->len ||
				    !is_same_event(&before->events[i], &after->events[k], by_name))
					continue;
				partners[i] = &after->events[k];
				taken[k] = true;
			}
		}
	}
	for (unsigned int i = 0; i < before->nr_events; i++) {
		if (before->events[i].rows->len)
			add_event(events, &before->events[i], partners[i], method);
	}
	for (unsigned int k = 0; k < after->nr_events; k++) {
		if (!taken[k] && after->events[k].rows->len)
			add_event(events, NULL, &after->events[k], method);
	}
	return events;
}
