/* SPDX-License-Identifier: GPL-2.0 */
/*
 * One mapped ring for each CPU, shared by all the counters on it. Those with attr.write_backward
 * share a second one, which the kernel overwrites and which wakes nobody.
 */
#ifndef PERFX_COUNTERS_RINGS_H
#define PERFX_COUNTERS_RINGS_H

#include "counters/counters.h"
#include "counters/ring.h"

struct cpu_ring {
	int cpu;
	bool backward;
	struct ring ring;
	/* struct counter *, borrowed. The first is mapped, and the others write to its ring. */
	GPtrArray *counters;
	/* The index of the counter to poll. Earlier ones have ended, and would give POLLHUP. */
	unsigned int watched;
	uint64_t samples;
	/* The sum of this ring's PERF_RECORD_LOST records. */
	uint64_t lost;
};

struct rings {
	/* struct cpu_ring * */
	GPtrArray *all;
	/* The data pages of each ring. */
	unsigned int pages;
	bool has_backward;
	GHashTable *by_cpu;
	GArray *polled;
};

/*
 * Maps a ring of @pages for each CPU of @counters (struct counter *), halving @pages until the
 * rings fit in the locked memory. Adds a message to @notes if it raised RLIMIT_MEMLOCK, or ended
 * under @enough pages. Returns NULL, with an error, if not even one page each fits, or a counter
 * cannot be redirected.
 */
struct rings *rings_map(const GPtrArray *counters, unsigned int pages, unsigned int enough,
			GPtrArray *notes, GError **error);
/* Adds a counter that was opened later, and maps a ring if its CPU has none. Fails as above. */
bool rings_add(struct rings *rings, struct counter *counter, GError **error);

/*
 * Sleeps until a ring is half full, one of @fds is readable, or @timeout_ns has
 * passed. Returns a mask with bit N set if @fds[N], which may be -1, is readable.
 * Bit @nr_fds is set if a task's counters have ended, and no ring is half full.
 */
unsigned int rings_wait(struct rings *rings, const int *fds, unsigned int nr_fds,
			uint64_t timeout_ns);
/* Calls ring_copy_backward(), while the kernel drops new records and counts them as lost. */
uint64_t rings_copy_backward(struct cpu_ring *ring, void *copy, uint64_t *written);

/* Returns whether every task that the counters followed has exited. */
bool rings_ended(const struct rings *rings);

void rings_free(struct rings *rings);

#endif
