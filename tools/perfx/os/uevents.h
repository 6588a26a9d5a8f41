/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The kernel's uevents tell at once that a CPU has come or gone. Not every network namespace gets
 * them, and suspend sends none, so a caller must still look at the CPUs now and then.
 */
#ifndef PERFX_OS_UEVENTS_H
#define PERFX_OS_UEVENTS_H

#include <glib.h>
#include <stdbool.h>

typedef int uevents_fd;

/* Returns a descriptor that is readable when any device has changed, or -1 if there is none. */
int uevents_open(void);
/* Empties @fd, which may be -1. Returns whether a CPU has changed, or may have. */
bool uevents_take(int fd);
/* Takes -1 too. */
void uevents_close(int fd);
G_DEFINE_AUTO_CLEANUP_FREE_FUNC(uevents_fd, uevents_close, -1)

#endif
