/* SPDX-License-Identifier: GPL-2.0 */
#ifndef PERFX_BASE_ACCESS_FILTER_H
#define PERFX_BASE_ACCESS_FILTER_H

#include <stdbool.h>

/* Returns whether a seccomp filter limits this process's system calls. */
bool access_is_filtered(void);
/*
 * Returns whether a seccomp filter kills the process that makes @call, as systemd's do by default.
 * If there is a filter, a child tries the call.
 */
bool access_would_be_killed(bool (*call)(void));

#endif
