/* SPDX-License-Identifier: GPL-2.0 */
/* Who is running, from /proc. Tasks come and go meanwhile: one that has gone is left out. */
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

/* These three return arrays of pid_t, which may be empty. */
GArray *proc_processes(void);
GArray *proc_threads(pid_t pid);
/* @pid first, then its descendants. */
GArray *proc_family(pid_t pid);

/* Describes thread @tid. False if it has gone. */
bool proc_task(pid_t tid, struct proc_task *task);

#endif
