/* SPDX-License-Identifier: GPL-2.0 */
/* Opening one event in one place: what to try next, and what a refusal means. */
#ifndef PERFX_COUNTERS_OPEN_ATTEMPT_H
#define PERFX_COUNTERS_OPEN_ATTEMPT_H

#include "counters/counters.h"

struct open_attempt {
	const struct counters_plan *plan;
	const struct event *event;
	/* The event's own, with the concessions made so far. */
	struct perf_event_attr attr;
	/* The arguments of perf_event_open(). With a cgroup, @pid is its descriptor. */
	pid_t pid;
	int cpu, group_fd;
	unsigned long flags;
	/* The event is open elsewhere already, so its attr must stay as it is. */
	bool already_open;
	/* A sentence for each concession. */
	GPtrArray *notes;
};

static inline bool attempt_is_cpu_wide(const struct open_attempt *attempt)
{
	return attempt->pid == -1 || attempt->flags & PERF_FLAG_PID_CGROUP;
}

#endif
