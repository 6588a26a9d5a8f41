/* SPDX-License-Identifier: GPL-2.0 */
/* Inside struct counters: opening all the events in one place, a CPU or a thread. */
#ifndef PERFX_COUNTERS_OPEN_EVENTS_H
#define PERFX_COUNTERS_OPEN_EVENTS_H

#include "counters/counters.h"
#include "os/access.h"

struct event_state {
	/* It is open somewhere. */
	bool already_open;
	/* Of its cgroup's directory, if it has one. */
	int cgroup_fd;
	/* Events with the same number share a listener in each place; -1 never listens. */
	int listener_scope;
};

struct counters_state {
	struct event_state *events;
	GArray *cgroup_fds;
	/* The CPUs to bind counters to, or NULL. */
	struct cpus *cpus;
	/* For each of them: which of its spells online has counters, or 0. */
	uint64_t *hotplug_generations;
	struct descriptor_limit fd_limit;
	bool listening;
};

enum open_result {
	OPEN_DONE,
	/* The thread has exited, or the CPU is offline. Nothing was added. */
	OPEN_GONE,
	OPEN_FAILED,
};

/* Appends to counters->all. */
enum open_result open_events(struct counters *counters, pid_t tid, int cpu, GError **error);
/* Takes over @note, and keeps it unless it is there already. */
void counters_note(struct counters *counters, char *note);

#endif
