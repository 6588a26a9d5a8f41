/* SPDX-License-Identifier: GPL-2.0 */
/* Whom to watch, and when. */
#ifndef PERFX_OS_TARGET_H
#define PERFX_OS_TARGET_H

#include <stdint.h>
#include <sys/types.h>

#include "base/cpus.h"

/* All zero is a command and its descendants. */
struct target {
	/* -a */
	bool all_cpus;
	/* -C, or NULL. With @pids or @tids: those tasks while on these CPUs. */
	struct cpus *cpus;
	/* -p and -t: arrays of pid_t, or NULL. */
	GArray *pids, *tids;
	/* -G was given; the names are in the events. */
	bool cgroups;
	/* -i: leave out children and threads that start later. */
	bool no_inherit;
	/* -D and --duration; 0 if not given. The duration starts after the delay. */
	uint64_t delay_ns, duration_ns;
};

/* Whether it is CPUs (or cgroups on them) that are watched, rather than tasks. */
bool target_is_cpus(const struct target *target);
/* Whether it is -p or -t. */
bool target_is_attached(const struct target *target);
/*
 * Refuses what contradicts itself, and CPUs or tasks that do not exist. With
 * no command and no target it chooses all CPUs, as perf does.
 */
bool target_resolve(struct target *target, bool has_command, GError **error);
/* The threads of -p and -t that exist now, ascending: an array of pid_t. */
GArray *target_threads(const struct target *target);
/* Orders two pid_t, as that array is. */
int target_compare_tasks(const void *a, const void *b);
/* False once every task of -p and -t has exited. True for other targets. */
bool target_is_alive(const struct target *target);
/* "process 12", "CPUs 0-3", "all CPUs"; NULL for a command. The caller frees it. */
char *target_describe(const struct target *target);
void target_clear(struct target *target);

typedef struct target target_t;
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(target_t, target_clear)

#endif
