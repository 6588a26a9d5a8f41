/* SPDX-License-Identifier: GPL-2.0 */
/* The parts of perfx stat: its options, its runs, its readings and its output. */
#ifndef PERFX_CLI_STAT_H
#define PERFX_CLI_STAT_H

#include "cli/selection.h"
#include "counters/counters.h"
#include "ledger/bill.h"
#include "perfdata/sink.h"
#include "render/counts.h"

struct stat_options {
	struct selection selection;
	/* The command to run; empty if there is none. */
	char **command;
	/* Shell commands to run before and after each run, or NULL. */
	const char *before, *after;
	enum count_split split;
	bool scale, no_merge, show_overhead, quiet, summary;
	/* The number of runs; 0 repeats until a signal. */
	uint64_t runs;
	enum overhead_source source;
	uint64_t interval_ns, max_intervals;

	/* The style's stream is not open yet. */
	struct counts_style style;
	const char *path;
	bool append;
	uint64_t log_fd;
};

/* Runs, measures and prints. Returns the exit status. */
int stat_run(const struct stat_options *options);

/* The counters of one run as last read, and as they were when the last interval ended. */
typedef struct readings readings_t;

struct readings *readings_new(const struct counters *counters, enum count_split split);
/* Labels the new counters, while their CPU or thread can still be looked up. */
void readings_adopt(struct readings *readings);
/* Reads every counter. Fails at the first that cannot be read. */
bool readings_take(struct readings *readings, GError **error);
/* Each of these two adds the readings to @counts as one run. */
void readings_give_interval(struct readings *readings, struct count_table *counts,
			    uint64_t elapsed_ns);
void readings_give_total(const struct readings *readings, struct count_table *counts,
			 const struct run_times *times);
void readings_free(struct readings *readings);

typedef struct stat_output stat_output_t;

/* Fails if the output could not be written, and changes nothing. */
bool stat_output_check(const struct stat_options *options, GError **error);
/* @wait is called before each write. */
struct stat_output *stat_output_new(const struct stat_options *options, sink_waiter *wait,
				    void *wait_context);
/* Prints a note once, in a form that does not spoil what programs read from the same stream. */
void stat_output_note(struct stat_output *output, const char *format, ...) G_GNUC_PRINTF(2, 3);
bool stat_output_interval(struct stat_output *output, const struct count_table *counts,
			  uint64_t at_ns, GError **error);
/* @bill may be NULL. */
bool stat_output_end(struct stat_output *output, const struct count_table *counts,
		     const struct bill *bill, bool complete, GError **error);
void stat_output_free(struct stat_output *output);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(stat_output_t, stat_output_free)

#endif
