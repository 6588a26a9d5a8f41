/* SPDX-License-Identifier: GPL-2.0 */
/* The part of struct counters that only the files of counters/ use. */
#ifndef PERFX_COUNTERS_COUNTERS_STATE_H
#define PERFX_COUNTERS_COUNTERS_STATE_H

#include "base/cpus.h"
#include "os/access.h"

struct event_state {
	/* The event has opened on some CPU or thread, so its attr may no longer change. */
	bool already_open;
	/* The descriptor of the event's cgroup directory, if it has a cgroup. */
	int cgroup_fd;
	/*
	 * Events with the same number cover the same work, and so share one listener on each CPU or
	 * thread. An event with -1 is never a listener.
	 */
	int listener_scope;
};

struct counters_state {
	struct event_state *events;
	GArray *cgroup_fds;
	/* The CPUs to bind counters to, or NULL. */
	struct cpus *cpus;
	/* For each of @cpus, its hotplug generation when its counters were opened; 0 if offline. */
	uint64_t *hotplug_generations;
	struct descriptor_limit fd_limit;
	/* Some listener has been opened. */
	bool listening;
};

#endif
