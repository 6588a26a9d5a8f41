/* SPDX-License-Identifier: GPL-2.0 */
#ifndef SELFTESTS_STRESS_H
#define SELFTESTS_STRESS_H

#include "lib/listener.h"

#define WORKERS 6
#define MAX_ACTIONS 32

/* In memory that all processes of a run share. */
struct stress {
	int cpus;
	__u64 round_start, round_actions;
	bool round_over;
	pid_t workers[WORKERS];

	/* What has really happened, so that a run that tested nothing cannot pass. */
	__u64 actions[MAX_ACTIONS];
	__u64 kinds[KINDS];
	__u64 readings, records, hotplugs, failed_allocations;
};

extern struct stress *stress;

static inline void tally(__u64 *counter, __u64 amount)
{
	__atomic_fetch_add(counter, amount, __ATOMIC_RELAXED);
}

/* Seeds the calling process, and draws a number below @limit. */
void seed_random(__u64 seed);
unsigned int draw(unsigned int limit);

/* Acts at random until the round ends. The workers share one descriptor table. */
void work(void);
void print_actions(void);

/* Fails unless @totals, of one CPU, may follow @last; then they become @last. */
void check_totals(struct totals *last, const struct totals *totals);

#endif
