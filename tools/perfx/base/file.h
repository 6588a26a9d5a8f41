/* SPDX-License-Identifier: GPL-2.0 */
#ifndef PERFX_BASE_FILE_H
#define PERFX_BASE_FILE_H

#include "base/error.h"

/*
 * Replaces a file atomically: readers see the old contents or the new, also if this fails. Unlike
 * g_file_set_contents(), it does not wait for the disk, so use it for files that can be made again.
 */
bool file_replace(const char *path, const void *bytes, size_t size, int mode, GError **error);

#endif
