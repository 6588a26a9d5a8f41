/* SPDX-License-Identifier: GPL-2.0 */
/* One timed run of a command, with the recorder or without. */
#ifndef PERFX_RECORD_TIMED_RUN_H
#define PERFX_RECORD_TIMED_RUN_H

#include "record/recorder.h"

struct timed_run {
	/* From the command's release to its end: the recorder's set-up and finish are outside. */
	uint64_t wall_ns;
	/* These three are for a recorded lap. */
	struct bill *bill;
	uint64_t samples;
	/* The names of the events, as they were opened. */
	GPtrArray *events;
};

/*
 * Both fail unless the command exits with 0, and with EINTR after a signal to
 * stop. Without options->path, the recording goes to a temporary directory,
 * which is then removed.
 */
bool timed_run_bare(const struct recorder_options *options, struct timed_run *run, GError **error);
bool timed_run_recorded(const struct recorder_options *options, struct timed_run *run,
			GError **error);
void timed_run_clear(struct timed_run *run);

#endif
