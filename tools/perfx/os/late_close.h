/* SPDX-License-Identifier: GPL-2.0 */
#ifndef PERFX_OS_LATE_CLOSE_H
#define PERFX_OS_LATE_CLOSE_H

#include <stddef.h>

/*
 * Closes descriptors whose last close blocks, without waiting for that. A detached process holds
 * nothing else, closes them in the order given, and exits. If it cannot be started, this waits.
 */
void late_close(const int *fds, size_t count);
/* Waits until the descriptors of the last call are closed. */
void late_close_wait(void);

#endif
