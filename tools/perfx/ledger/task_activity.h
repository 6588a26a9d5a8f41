/* SPDX-License-Identifier: GPL-2.0 */
/* The input from which ledger/payers.c works out which tasks paid. */
#ifndef PERFX_LEDGER_TASK_ACTIVITY_H
#define PERFX_LEDGER_TASK_ACTIVITY_H

#include <linux/perf_event.h>
#include <stdbool.h>
#include <stdint.h>

/* What a sample or a side-band record shows of the task that was running. */
struct task_activity {
	uint64_t time;
	int cpu;
	/* PERF_RECORD_SAMPLE, or a side-band type such as SWITCH, FORK or MMAP2. */
	uint32_t record_type;
	/* These are kept and compared by address: they must be interned, and outlive the ledger. */
	const char *comm, *cgroup; /* @cgroup may be NULL. */
	/* The task is PID 0. */
	bool idle;
	/* Only samples have the rest. */
	const struct perf_event_attr *attr;
	uint64_t period;
	bool in_kernel;
};

#endif
