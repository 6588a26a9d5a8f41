/* SPDX-License-Identifier: GPL-2.0 */
/* Lists the running tasks from /proc. A task that exits meanwhile is left out. */
#ifndef PERFX_OS_PROC_H
#define PERFX_OS_PROC_H

#include <glib.h>
#include <stdbool.h>
#include <sys/types.h>

struct proc_task {
	pid_t pid;
	pid_t parent;
	char comm[16];
};

/* These three return an array of pid_t, which may be empty. The caller frees it. */
GArray *proc_processes(void);
GArray *proc_threads(pid_t pid);
/* Lists @pid first, and then its descendants. */
GArray *proc_family(pid_t pid);

/* Fills in @task for the thread @tid. Returns false if it has exited. */
bool proc_task(pid_t tid, struct proc_task *task);

#endif
