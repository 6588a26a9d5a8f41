/* SPDX-License-Identifier: GPL-2.0 */
/* The part of struct counters that only the files of counters/ use. */
#ifndef PERFX_COUNTERS_COUNTERS_STATE_H
#define PERFX_COUNTERS_COUNTERS_STATE_H

#include "base/cpus.h"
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

#endif
