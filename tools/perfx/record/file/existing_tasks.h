/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The processes that were running before a file began. The kernel writes no COMM or MMAP records
 * for those, so each file starts with records that are made from /proc.
 */
#ifndef PERFX_RECORD_FILE_EXISTING_TASKS_H
#define PERFX_RECORD_FILE_EXISTING_TASKS_H

#include "os/target.h"
#include "record/file/synthesize.h"

/*
 * Returns the set of the target's PIDs, or NULL for a target of CPUs, which means every process.
 * @command is the workload's PID, or 0. After a delay, the set has their descendants too.
 */
GHashTable *existing_tasks_new(const struct target *target, pid_t command);

/* Synthesizes the records for @processes, and removes those that have exited from the set. */
void existing_tasks_describe(GHashTable *processes, const struct synthesizer *synthesizer);

#endif
