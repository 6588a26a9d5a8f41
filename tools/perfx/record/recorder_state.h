/* SPDX-License-Identifier: GPL-2.0 */
/* What recorder.c sets up, and recorder_run.c runs. For those two only. */
#ifndef PERFX_RECORD_RECORDER_STATE_H
#define PERFX_RECORD_RECORDER_STATE_H

#include "record/drain.h"
#include "record/hotplug.h"
#include "record/rate_control.h"
#include "record/recorder_options.h"

struct recorder {
	const struct recorder_options *options;
	struct recorder_result result;
	GPtrArray *notes;

	struct signals *signals;
	/* NULL without a command. */
	struct workload *workload;
	bool released;

	GPtrArray *events;
	struct counters *counters;
	/* For a target of CPUs, side-band records come from a dummy event on all of them. */
	GPtrArray *tracker_events;
	struct counters *trackers;

	struct event_ids *event_ids;
	struct rings *rings;
	struct meter *meter;
	/* NULL without a budget. */
	struct rate_control *rate_control;
	/* NULL unless the target is CPUs. */
	struct hotplug *hotplug;
	/* See existing_tasks_new(). */
	GHashTable *existing_tasks;
	/* The meter has been started. */
	bool measuring;
	/* What the current file held before its first sample, if it is not the first file. */
	uint64_t opening_size;
	struct record_file file;
	struct drain drain;
};

/* Hands the notes that have gathered to the user. */
void recorder_notify(struct recorder *recorder);

#endif
