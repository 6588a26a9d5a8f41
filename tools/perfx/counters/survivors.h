/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Tells whether a command that has ended left processes running. An event with a ring hangs up only
 * once its task, and all tasks that inherited it, have exited.
 */
#ifndef PERFX_COUNTERS_SURVIVORS_H
#define PERFX_COUNTERS_SURVIVORS_H

#include "counters/counters.h"

#define SURVIVORS_NOTE \
	"the command left processes running, which are measured only up to its end; keep them in the foreground, or attach with -p"

/* @counters must have rings. */
bool survivors_of_counters(const struct counters *counters);

/* For counters without rings: an event that the tasks inherit, and that is never enabled. */
struct survivor_watch;

/* Call this before @pid's exec. Returns NULL if the kernel refuses. */
struct survivor_watch *survivor_watch_new(pid_t pid);
bool survivor_watch_sees_any(const struct survivor_watch *watch);
void survivor_watch_free(struct survivor_watch *watch);

#endif
