/* SPDX-License-Identifier: GPL-2.0 */
/* Opens the whole list of events on one CPU or thread. */
#ifndef PERFX_COUNTERS_OPEN_EVENTS_H
#define PERFX_COUNTERS_OPEN_EVENTS_H

#include "counters/counters.h"

enum open_result {
	OPEN_DONE,
	/* The thread has exited, or the CPU is offline. Nothing was added. */
	OPEN_GONE,
	OPEN_FAILED,
};

/*
 * Opens the plan's events for @tid on @cpu, as perf_event_open() takes those, and appends the
 * counters to counters->all. It appends all or none. Only OPEN_FAILED sets an error.
 */
enum open_result open_events(struct counters *counters, pid_t tid, int cpu, GError **error);

#endif
