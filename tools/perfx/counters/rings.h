/* SPDX-License-Identifier: GPL-2.0 */
/* One mapped ring for each CPU, shared by all the counters on it. */
#ifndef PERFX_COUNTERS_RINGS_H
#define PERFX_COUNTERS_RINGS_H

#include "counters/counters.h"
#include "counters/ring.h"

struct cpu_ring {
	int cpu;
	struct ring ring;
	/* struct counter *, borrowed. The first one is mapped. */
	GPtrArray *counters;
	/* The counters before this one have ended, and would never let poll() sleep. */
	unsigned int watched;
	uint64_t samples;
	/* The records that the kernel has said it lost here. */
	uint64_t lost;
};

struct rings {
	/* struct cpu_ring * */
	GPtrArray *all;
	/* Data pages of each. */
	unsigned int pages;
	GHashTable *by_cpu;
	GArray *polled;
};

/*
 * Maps rings of @pages for @counters (struct counter *), or of fewer if that is
 * all the locked memory allows. Adds to @notes if it raised the limit, or got
 * under @enough pages.
 */
struct rings *rings_map(const GPtrArray *counters, unsigned int pages, unsigned int enough,
			GPtrArray *notes, GError **error);
/* For a counter that was opened later. */
bool rings_add(struct rings *rings, struct counter *counter, GError **error);

/*
 * Sleeps until a ring is half full, one of @fds is readable, or @timeout_ns has
 * passed. Returns a mask with bit N set if @fds[N], which may be -1, is readable.
 * Bit @nr_fds is set if a task's counters have ended, and no ring is half full.
 */
unsigned int rings_wait(struct rings *rings, const int *fds, unsigned int nr_fds,
			uint64_t timeout_ns);
/* Whether every task that the counters followed has exited. */
bool rings_ended(const struct rings *rings);

void rings_free(struct rings *rings);

#endif
