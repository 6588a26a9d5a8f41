/* SPDX-License-Identifier: GPL-2.0 */
/* Which processes a file must describe at its start, because they were there before it. */
#ifndef PERFX_RECORD_FILE_EXISTING_TASKS_H
#define PERFX_RECORD_FILE_EXISTING_TASKS_H

#include "os/target.h"
#include "record/file/synthesize.h"

/*
 * A set of the target's process IDs, or NULL if the target is CPUs and so every
 * process. @command is its PID or 0. After a delay, it has their descendants too.
 */
GHashTable *existing_tasks_new(const struct target *target, pid_t command);

/* Describes @processes, and drops from that set those that have gone. */
void existing_tasks_describe(GHashTable *processes, const struct synthesizer *synthesizer);

#endif
