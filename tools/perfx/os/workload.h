/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The command being measured. It is forked and held before its exec, so that
 * events can be opened on it, and never starts unless it is released.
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
 * Forks, and holds the child. Its stdout becomes @stdout_fd unless that is -1.
 * Call this after signals_open() and before raising any resource limit: the
 * command starts with the signal mask and the limits that perfx was given.
 */
struct workload *workload_fork(char *const argv[], int stdout_fd, const struct signals *signals,
			       GError **error);
pid_t workload_pid(const struct workload *workload);

/* Lets it exec. If that fails, it has ended with status 126 or 127. */
bool workload_release(struct workload *workload, GError **error);

/* How it ended, or NULL if it has not. Never blocks; call it after a SIGCHLD. */
const struct workload_result *workload_poll(struct workload *workload);

/* Blocks until it ends, and meanwhile forwards each signal that asks to stop. */
const struct workload_result *workload_wait(struct workload *workload, struct signals *signals);

/* Signals it and its descendants, so that a shell that dies leaves no orphan. */
void workload_kill(struct workload *workload, int signal);

/* workload_kill(), unless the terminal has already sent it the same signal. */
void workload_forward(struct workload *workload, struct caught_signal caught);

/* Ends a workload that is still held. One that was released is left alone. */
void workload_free(struct workload *workload);

typedef struct workload workload_t;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(workload_t, workload_free)

#endif
