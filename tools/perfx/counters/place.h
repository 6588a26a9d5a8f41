/* SPDX-License-Identifier: GPL-2.0 */
/* Inside struct counters: opening all the events in one place, a CPU or a thread. */
#ifndef PERFX_COUNTERS_PLACE_H
#define PERFX_COUNTERS_PLACE_H

#include "counters/counters.h"
#include "os/access.h"

struct event_state {
	/* It is open somewhere. */
	bool settled;
	/* Of its cgroup's directory, if it has one. */
	int cgroup_fd;
	/* Events with the same number share a listener in each place; -1 never listens. */
	int audience;
};

struct counters_state {
	struct event_state *events;
	GArray *cgroup_fds;
	/* The CPUs to bind counters to, or NULL. */
	struct cpus *cpus;
	/* For each of them: which of its spells online has counters, or 0. */
	uint64_t *spells;
	struct descriptor_room room;
	bool listening;
};

enum place_result {
	PLACE_OPENED,
	/* The thread has exited, or the CPU is offline. Nothing was added. */
	PLACE_GONE,
	PLACE_FAILED,
};

/* Appends to counters->all. */
enum place_result place_open(struct counters *counters, pid_t tid, int cpu, GError **error);
/* Takes over @note, and keeps it unless it is there already. */
void counters_note(struct counters *counters, char *note);

#endif
