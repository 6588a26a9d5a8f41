/* SPDX-License-Identifier: GPL-2.0 */
/* The options that say what and how to record, for every command that records. */
#ifndef PERFX_CLI_RECORD_OPTIONS_H
#define PERFX_CLI_RECORD_OPTIONS_H

#include "cli/selection.h"
#include "record/recorder.h"

/* Start with all zero, and end with selection_clear() on @selection. */
struct record_options {
	struct selection selection;
	struct recorder_options recorder;
	bool no_overhead;
	/* record_options_resolve() turns these flags into sample fields. */
	bool addresses, physical_addresses, periods, cpus, identifiers, raw, weights;
};

/* Returns a table of the recording options and those of @more. The caller frees it. */
struct option_spec *record_options_table(struct record_options *options,
					 const struct option_spec *more);

/* Returns whether any of them was given, by whether a byte of @options is no longer zero. */
bool record_options_are_given(const struct record_options *options);

/* For usage.lacks: the options of perf record that are not in the table. */
extern const char record_options_lacks[];

/*
 * Call this after options_parse(), with the remaining words. It completes options->recorder, and
 * calibrates if a budget needs that. recorder.file.path stays NULL if there was no -o. Fails if the
 * options contradict each other, or the calibration fails.
 */
bool record_options_resolve(struct record_options *options, char **command, GError **error);

#endif
