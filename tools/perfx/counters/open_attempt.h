/* SPDX-License-Identifier: GPL-2.0 */
/* One call of perf_event_open() in the making: one event, on one CPU or thread. */
#ifndef PERFX_COUNTERS_OPEN_ATTEMPT_H
#define PERFX_COUNTERS_OPEN_ATTEMPT_H

#include "counters/counters.h"

struct open_attempt {
	const struct counters_plan *plan;
	const struct event *event;
	/* The event's attr, as the fallbacks have changed it so far. */
	struct perf_event_attr attr;
	/* The arguments of perf_event_open(). With a cgroup, @pid is its descriptor. */
	pid_t pid;
	int cpu, group_fd;
	unsigned long flags;
	/* The event is open elsewhere already, so its attr must stay as it is. */
	bool already_open;
	/* Gets a message for the user about each fallback. */
	GPtrArray *notes;
};

static inline bool attempt_is_cpu_wide(const struct open_attempt *attempt)
{
	return attempt->pid == -1 || attempt->flags & PERF_FLAG_PID_CGROUP;
}

#endif
