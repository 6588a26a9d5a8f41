/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Runs one command on each of a series of files, in order and one at a time, while the caller goes
 * on with its work. The file's name is the command's last argument; no shell sees it.
 */
#ifndef PERFX_OS_FILE_JOBS_H
#define PERFX_OS_FILE_JOBS_H

#include "os/signals.h"

struct file_jobs;

/* @command, @signals and @notes are borrowed. @notes gets a message for each job that fails. */
struct file_jobs *file_jobs_new(char *const *command, struct signals *signals, GPtrArray *notes);
void file_jobs_free(struct file_jobs *jobs);

void file_jobs_add(struct file_jobs *jobs, const char *path);
/* Reaps a job that has ended, and starts the next. Returns the CPU time of those reaped. */
uint64_t file_jobs_advance(struct file_jobs *jobs);
/* Returns how many files are waiting, or being worked on. */
unsigned int file_jobs_pending(const struct file_jobs *jobs);
/* Waits for all the jobs. A signal to stop goes to the running one, and the rest are left undone.
 */
void file_jobs_finish(struct file_jobs *jobs);

#endif
