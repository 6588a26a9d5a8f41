/* SPDX-License-Identifier: GPL-2.0 */
/* What a caller asks of the recorder, and what it gets back. */
#ifndef PERFX_RECORD_RECORDER_OPTIONS_H
#define PERFX_RECORD_RECORDER_OPTIONS_H

#include "ledger/bill.h"
#include "os/workload.h"
#include "record/file/record_file.h"
#include "record/sampling.h"

/* Beyond @events, @target and @file.path, zero is the default. All is borrowed until the end. */
struct recorder_options {
	/* Copied, so they serve any number of runs. */
	const GPtrArray *events;
	/* Settled; see target_resolve(). */
	const struct target *target;
	/* NULL or empty to run none. */
	char *const *command;
	/* Becomes the command's stdout, unless it is 0. */
	int stdout_fd;

	struct sampling sampling;
	bool strict_freq;
	/* Data pages of each ring: a power of two. */
	unsigned int ring_pages;
	/* Write each record as it comes. */
	bool unbuffered;

	/* Do not listen to the kernel's overhead. */
	bool no_overhead;
	uint64_t overhead_interval_ns;
	/* Steer the rate to stay under this. It needs a stored calibration. */
	double budget_percent;

	struct record_file_options file;

	/* Takes each sentence that the user should hear, as it arises. May be NULL. */
	void (*notify)(const char *text);
};

struct recorder_result {
	/* Of the whole run; NULL if it never started. It belongs to the recording. */
	struct bill *bill;
	/* As they were opened, after any fall-back. */
	const GPtrArray *events;
	uint64_t samples, bytes;
	unsigned int files;
	/* The last file's name. */
	const char *path;
	/* The signal that ended the recording, or 0. */
	int stop_signal;
	/* It stopped at @max_size. The file is whole, though recorder_run() has failed. */
	bool size_reached;
	/* The command could not be run; its status is then 126 or 127. */
	bool exec_failed;
	/* perfx ended the command, since the duration was over or the target had gone. */
	bool command_cut_short;
};

#endif
