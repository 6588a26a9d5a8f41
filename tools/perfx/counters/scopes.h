/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A scope is a CPU, a task, or a cgroup on a CPU. One counter stands for each scope of a run: it is
 * the scope's listener, and without listeners it gives the scope's CPU time. A CPU includes its
 * cgroups, and a cgroup those below it, so only the outermost scopes get one. No work is then
 * counted twice, and perfx takes only one of the listeners that the kernel allows on a scope.
 */
#ifndef PERFX_COUNTERS_SCOPES_H
#define PERFX_COUNTERS_SCOPES_H

#include "counters/counters.h"

/* Opens the directories of the events' cgroups. Fails if one is missing or cannot be opened. */
bool scopes_open_cgroups(struct counters *counters, GError **error);
/* Returns the descriptor of the cgroup of the event at @index, which must have one. */
int scopes_cgroup_fd(const struct counters *counters, unsigned int index);
/* Returns the kernel's IDs of the events' cgroups, as uint64_t. The caller frees the array. */
GArray *scopes_cgroup_ids(const struct counters *counters);

/*
 * Returns, for each event, whether it stands for its scope on @cpu (-1 for any). It chooses among
 * the events that are not known to be unsupported. The caller frees the array.
 */
bool *scopes_choose(const struct counters *counters, int cpu);
/* Returns true for -a and -C, and for -G if some event has no cgroup, or has the root. */
bool scopes_are_whole_cpus(const struct counters *counters);

#endif
