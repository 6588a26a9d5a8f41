/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Delivers signals through a signalfd. Between signals_open() and signals_close(), that applies to
 * SIGINT, SIGTERM, SIGHUP (unless under nohup), SIGCHLD and one extra signal. A closed pipe or a
 * file size limit then makes write() fail, instead of killing the process.
 */
#ifndef PERFX_OS_SIGNALS_H
#define PERFX_OS_SIGNALS_H

#include "base/error.h"

#include <signal.h>
#include <stdint.h>

struct caught_signal {
	/* The signal's number, or 0 if none arrived in time. */
	int number;
	/* The signal asks perfx to stop: it is SIGINT, SIGTERM or SIGHUP. */
	bool stop;
	/* The terminal sent it (Ctrl-C), so the whole foreground process group has had it. */
	bool from_terminal;
};

struct signals;

/* @extra is one more signal to catch, or 0. Returns NULL, with an error, on failure. */
struct signals *signals_open(int extra, GError **error);

/* Returns a descriptor that is readable while a signal is pending. */
int signals_fd(const struct signals *signals);

/* Takes the next signal, waiting up to @timeout_ns for it; for ever if negative. */
struct caught_signal signals_next(struct signals *signals, int64_t timeout_ns);

/* Is given each signal that comes during a wait. */
typedef void signal_handler(void *context, struct caught_signal caught);

/*
 * Waits until @fd takes more bytes, or has failed. The first signal that asks perfx to stop leaves
 * the reader all the time it needs. After a later one it has a second; then this returns false.
 */
bool signals_wait_writable(struct signals *signals, int fd, signal_handler *handle, void *context);

/* For a forked child: undoes signals_open(). Async-signal-safe. */
void signals_reset_in_child(const struct signals *signals);

/* Undoes signals_open(), and drops the signals that were not taken. */
void signals_close(struct signals *signals);

typedef struct signals signals_t;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(signals_t, signals_close)

#endif
