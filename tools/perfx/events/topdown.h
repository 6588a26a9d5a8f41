/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Since Ice Lake, Intel's topdown-* events are shares of the event slots. The kernel counts them
 * only in a group that slots leads.
 */
#ifndef PERFX_EVENTS_TOPDOWN_H
#define PERFX_EVENTS_TOPDOWN_H

#include "events/pmu.h"

/* Returns the role that @attr has if its PMU has the event slots. This reads nothing. */
enum topdown_role topdown_role_of(const struct perf_event_attr *attr);
bool topdown_is_on(const GPtrArray *pmus, uint32_t type);

/*
 * Gathers the topdown metrics that are in no group, and has slots lead each group that holds a
 * metric. It adds slots where the user has not named it.
 */
void topdown_regroup(GPtrArray *events);

#endif
