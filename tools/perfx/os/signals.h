/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Signals as data. While this is open, SIGINT, SIGTERM, SIGHUP (unless under
 * nohup), SIGCHLD and one extra signal are read from a descriptor, and a closed
 * pipe or a file size limit makes write() fail instead of ending the process.
 */
#ifndef PERFX_OS_SIGNALS_H
#define PERFX_OS_SIGNALS_H

#include "base/error.h"

#include <signal.h>
#include <stdint.h>

struct caught_signal {
	/* 0 if none came. */
	int number;
	/* It is SIGINT, SIGTERM or SIGHUP. */
	bool stop;
	/* Ctrl-C, which the whole foreground process group got. */
	bool from_terminal;
};

struct signals;

/* @extra is one more signal to catch, or 0. */
struct signals *signals_open(int extra, GError **error);

/* Readable while a signal waits. */
int signals_fd(const struct signals *signals);

/* Takes the next signal, waiting up to @timeout_ns for it; for ever if negative. */
struct caught_signal signals_next(struct signals *signals, int64_t timeout_ns);

/* For a forked child: undoes signals_open(). Async-signal-safe. */
void signals_reset_in_child(const struct signals *signals);

/* Undoes signals_open(), and drops the signals that were not taken. */
void signals_close(struct signals *signals);

typedef struct signals signals_t;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(signals_t, signals_close)

#endif
