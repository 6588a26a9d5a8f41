/* SPDX-License-Identifier: GPL-2.0 */
/*
 * One run of the recorder, for any command that needs one. It prints nothing.
 *
 *	recording_new()		set-up; the workload is held, and no file is touched
 *	recording_run()		records until something ends it, and finishes the file
 *	recording_wait()	waits for a workload that outlives the recording
 *	recording_free()
 */
#ifndef PERFX_CAPTURE_RECORDING_H
#define PERFX_CAPTURE_RECORDING_H

#include "capture/output.h"
#include "capture/sampling.h"
#include "capture/workload.h"
#include "ledger/bill.h"

/* Beyond @events, @target and @path, zero is the default. All is borrowed until the end. */
struct recording_options {
	/* Copied, so they serve any number of runs. */
	const GPtrArray *events;
	/* Settled; see target_settle(). */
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
	bool deaf;
	uint64_t overhead_interval_ns;
	/* Steer the rate to stay under this. It needs a stored calibration. */
	double budget_percent;

	/* "-" is stdout. */
	const char *path;
	/* A zstd level. */
	int compression;
	uint64_t max_size;
	struct rotation rotation;
	bool timestamp_filename;
	bool no_build_ids, no_cache_update;
	/* perfx's own, for the header. May be NULL. */
	char *const *command_line;

	/* Takes each sentence that the user should hear, as it arises. May be NULL. */
	void (*notify)(const char *text);
};

struct recording_result {
	/* Of the whole run; NULL if it never started. It belongs to the recording. */
	struct bill *bill;
	uint64_t samples, bytes;
	unsigned int files;
	/* The last file's name. */
	const char *path;
	/* The signal that ended the recording, or 0. */
	int stop_signal;
	/* The command could not be run; its status is then 126 or 127. */
	bool exec_failed;
	/* perfx ended the command, since the duration was over or the target had gone. */
	bool command_cut_short;
};

struct recording;

struct recording *recording_new(const struct recording_options *options, GError **error);
/* On failure what was written is readable, and the workload is left running. */
bool recording_run(struct recording *recording, GError **error);
const struct recording_result *recording_result(const struct recording *recording);
/* After recording_run(). NULL if no command was started. */
const struct workload_result *recording_wait(struct recording *recording);
void recording_free(struct recording *recording);

typedef struct recording recording_t;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(recording_t, recording_free)

#endif
