/* SPDX-License-Identifier: GPL-2.0 */
/* Single operations of perf's, timed to a few instructions in the instruction-counted guest. */
#ifndef TRUTH_OPERATIONS_H
#define TRUTH_OPERATIONS_H

#include <sys/types.h>

/* A child that sleeps, but for sending back each byte that it gets. */
struct partner {
	pid_t pid;
	int to, from;
};

struct operation {
	const char *name;
	/* The enum perf_overhead_kind under which a listener hears it. */
	int kind;
	/* How many events perf takes off the PMU or puts on it. */
	int events_moved;
	/* Opens what makes the operation happen, for the life of the process. May be NULL. */
	void (*open_events)(void);
	/* Returns the nanoseconds that one operation takes, with whatever surrounds it. */
	double (*time)(const struct partner *partner);
};

/* The last one has no name. */
extern const struct operation operations[];

void partner_start(struct partner *partner);
void partner_end(struct partner *partner);

#endif
