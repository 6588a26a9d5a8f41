/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Cycles cannot be turned into time, so their samples do not show how much a :u or :k event left
 * out. A recording of such an event states its tasks' user and system time instead.
 */
#ifndef PERFX_RECORD_WORKLOAD_MODES_H
#define PERFX_RECORD_WORKLOAD_MODES_H

#include "os/target.h"
#include "os/workload.h"
#include "perfdata/mode_times.h"

/* Returns whether any of @events counts cycles in only one of the two modes. */
bool modes_are_wanted(const GPtrArray *events);
/* Sums the times so far of the tasks of -p and -t. Returns false if one of them has exited. */
bool modes_of_target(const struct target *target, struct mode_times *times);
struct mode_times modes_of_command(const struct workload_result *result);

#endif
