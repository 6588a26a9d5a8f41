/* SPDX-License-Identifier: GPL-2.0 */
/* The threads and processes of a recording, as they were when the current record was written. */
#ifndef PERFX_ANALYSIS_TASKS_H
#define PERFX_ANALYSIS_TASKS_H

#include "perfdata/records.h"
#include "symbols/symbolizer.h"

/*
 * Lives as long as the task table, and equal names have one address. A thread that has not been
 * named has a comm of its own, ":TID", whose @name changes when the real one is learnt.
 */
struct comm {
	const char *name;
};

struct process {
	int32_t pid;
	unsigned int threads;
	struct address_space *space;
};

struct task {
	int32_t tid;
	struct process *process;
	struct comm *comm;
	bool named;
	/* Its place in the queue of those that have exited, or NULL. */
	GList *exit_link;
};

struct tasks;

struct tasks *tasks_new(struct symbolizer *symbolizer);
void tasks_free(struct tasks *tasks);

/* Makes the task if it is new. Valid until the next call of any of these functions. */
struct task *tasks_get(struct tasks *tasks, int32_t pid, int32_t tid);

void tasks_rename(struct tasks *tasks, const struct comm_record *record);
/* @synthesized: a tool wrote it for a task that was running, and its own mappings follow. */
void tasks_fork(struct tasks *tasks, const struct task_record *record, bool synthesized);
void tasks_exit(struct tasks *tasks, const struct task_record *record);

#endif
