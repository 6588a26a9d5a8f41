/* SPDX-License-Identifier: GPL-2.0 */
/* The count table of 'perfx stat' turns counter readings, of one or more runs, into scaled rows. */
#ifndef PERFX_ANALYSIS_COUNTS_H
#define PERFX_ANALYSIS_COUNTS_H

#include "base/stats.h"
#include "events/event.h"

enum count_split {
	SPLIT_NONE,
	SPLIT_CPU,
	SPLIT_CORE,
	SPLIT_DIE,
	SPLIT_SOCKET,
	SPLIT_THREAD,
};

/* The CPU, core, die, socket or thread that a row stands for, when the counts are split. */
struct aggr_id {
	/* The key is unique, and gives the rows their order. */
	uint64_t key;
	/* "CPU3", "S0-D0-C1", "bash-123" */
	char label[40];
};

struct reading {
	uint64_t value, enabled_ns, running_ns;
	/* The counter covers only some of its task's CPUs, so scaling would inflate its count. */
	bool confined;
	/* This is the row's first counter on its CPU. A CPU that comes back online has several. */
	bool new_cpu;
};

enum count_status {
	COUNT_COUNTED,
	COUNT_NOT_COUNTED,
	COUNT_NOT_SUPPORTED,
};

struct count_row {
	const struct event *event;
	unsigned int index;
	struct aggr_id aggr;
	unsigned int nr_cpus;

	/* The rest is valid after count_table_finish(). */
	enum count_status status;
	/* Why the event was not counted, if so. */
	const char *reason;
	/* The counts of the runs in which the event was counted, before event->scale. */
	struct summary counts;
	/* Means over all runs. */
	double raw, enabled_ns, running_ns;
	/* NAN if it was never enabled. */
	double running_percent;
	bool scaled;
	/* The derived metric and its unit; NAN and NULL if there is none. */
	double metric;
	const char *metric_unit;
	bool metric_is_percent;
};

/* In nanoseconds; NAN if unknown. */
struct run_times {
	double elapsed, user, system;
};

struct count_table {
	enum count_split split;
	/* Give counts as they were read, however little their counters ran. */
	bool no_scale;
	bool has_cgroups;
	unsigned int runs;
	/* After count_table_finish(): struct count_row *, in the order to show them. */
	GPtrArray *rows;
	struct summary elapsed, user, system;
	/* The elapsed time of each run, as doubles. */
	const GArray *elapsed_by_run;
	struct count_table_state *state;
};

/* Copies @events, which have been opened. */
struct count_table *count_table_new(const GPtrArray *events, enum count_split split, bool no_scale);
/* Has the boxes of an uncore PMU share their rows. Call it before adding any counter. */
void count_table_merge_boxes(struct count_table *counts);
/* Adds one counter of the event at @index to the current run. */
void count_table_add(struct count_table *counts, unsigned int index, const struct aggr_id *aggr,
		     const struct reading *reading);
void count_table_end_run(struct count_table *counts, const struct run_times *times);
/* Computes the rows. Call it once, after the last run. */
void count_table_finish(struct count_table *counts);
/* Returns NULL if the event at @index has no row for the key @aggr_key. */
const struct count_row *count_table_row(const struct count_table *counts, unsigned int index,
					uint64_t aggr_key);
void count_table_free(struct count_table *counts);

/* For count_table_finish(): gives each row its metric, such as instructions per cycle. */
void count_table_derive_metrics(struct count_table *counts, const GPtrArray *events);

typedef struct count_table count_table_t;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(count_table_t, count_table_free)

#endif
