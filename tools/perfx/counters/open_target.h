/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Opens a list of events on a target. It does what the machine allows (another
 * event, fewer attr bits, user space only, a lower rate, more descriptors),
 * leaves a note for each such step, and explains each refusal.
 */
#ifndef PERFX_COUNTERS_OPEN_TARGET_H
#define PERFX_COUNTERS_OPEN_TARGET_H

#include "counters/counters.h"

struct cpu_change {
	int cpu;
	bool online;
};

/*
 * Sets attr.size, disabled, enable_on_exec and inherit; everything else in the
 * attrs is the caller's. The counters are left disabled. Threads that exit
 * meanwhile are left out. Tasks are also followed onto CPUs that are offline now.
 */
struct counters *counters_open(const struct counters_plan *plan, GError **error);
/*
 * For a target of CPUs; call it now and then. Retires the counters of CPUs
 * that have been offline since the last call, and appends new ones (enabled if
 * the rest are) for CPUs that are back. Appends each change to @changes, an
 * array of struct cpu_change, unless that is NULL. Costs a stat() per CPU.
 */
bool counters_follow_cpus(struct counters *counters, GArray *changes, GError **error);

#endif
