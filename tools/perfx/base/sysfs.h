/* SPDX-License-Identifier: GPL-2.0 */
/* Small files in /sys and /proc. Paths are printf formats. */
#ifndef PERFX_BASE_SYSFS_H
#define PERFX_BASE_SYSFS_H

#include <stdint.h>

#include "base/error.h"

/* The contents without blanks at either end, which the caller frees; NULL if unreadable. */
char *sysfs_text(const char *path, ...) G_GNUC_PRINTF(1, 2);
/* A decimal or 0x number. False, with @value untouched, if there is none. */
bool sysfs_number(int64_t *value, const char *path, ...) G_GNUC_PRINTF(2, 3);
/* The sorted names in a directory, empty if it is unreadable. The array owns them. */
GPtrArray *sysfs_names(const char *path, ...) G_GNUC_PRINTF(1, 2);

#endif
