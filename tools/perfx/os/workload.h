/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The workload is the command being measured. It is forked and then waits before its exec, so that
 * events can be opened on it. It runs only if workload_release() is called.
 */
#ifndef PERFX_OS_WORKLOAD_H
#define PERFX_OS_WORKLOAD_H

#include "base/error.h"
#include "os/signals.h"

#include <stdint.h>
#include <sys/resource.h>
#include <sys/types.h>

struct workload_result {
	/* As a shell gives it: the exit code, 128 + a signal, or 126 or 127 if exec failed. */
	int status;
	/* The signal that ended it, or 0. */
	int signal;
	/* From its release until it was reaped. */
	uint64_t wall_ns;
	/* User plus system time, with that of the descendants that it waited for. */
	uint64_t cpu_ns;
	struct rusage usage;
};

struct workload;

/*
 * Forks a child that waits to exec @argv. Its stdout becomes @stdout_fd unless that is -1. Returns
 * NULL, with an error, on failure.
 *
 * Call this after signals_open() and before raising any resource limit: the command starts with the
 * signal mask and the limits that perfx was given.
 */
struct workload *workload_fork(char *const argv[], int stdout_fd, const struct signals *signals,
			       GError **error);
pid_t workload_pid(const struct workload *workload);

/* Lets the child exec. If the exec fails, so does this, and the status is 126 or 127. */
bool workload_release(struct workload *workload, GError **error);

/* Returns how the workload ended, or NULL if it still runs. Never blocks; call it on SIGCHLD. */
const struct workload_result *workload_poll(struct workload *workload);

/* Blocks until the workload ends, and meanwhile forwards each signal that asks perfx to stop. */
const struct workload_result *workload_wait(struct workload *workload, struct signals *signals);

/* Signals the workload and its descendants, so that a shell that dies leaves no orphan. */
void workload_kill(struct workload *workload, int signal);

/* Calls workload_kill(), unless the terminal has already sent the workload the same signal. */
void workload_forward(struct workload *workload, struct caught_signal caught);

/* Ends a workload that was never released. One that was released is left running. */
void workload_free(struct workload *workload);

typedef struct workload workload_t;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(workload_t, workload_free)

#endif
