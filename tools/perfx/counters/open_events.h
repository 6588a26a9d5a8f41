/* SPDX-License-Identifier: GPL-2.0 */
/* Inside struct counters: opening all the events in one place, a CPU or a thread. */
#ifndef PERFX_COUNTERS_OPEN_EVENTS_H
#define PERFX_COUNTERS_OPEN_EVENTS_H

#include "counters/counters.h"

enum open_result {
	OPEN_DONE,
	/* The thread has exited, or the CPU is offline. Nothing was added. */
	OPEN_GONE,
	OPEN_FAILED,
};

/* Appends to counters->all. */
enum open_result open_events(struct counters *counters, pid_t tid, int cpu, GError **error);

#endif
