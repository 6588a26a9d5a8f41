/* SPDX-License-Identifier: GPL-2.0 */
#ifndef PERFX_BASE_FILE_H
#define PERFX_BASE_FILE_H

#include "base/error.h"

/*
 * Readers see the old contents or the new, never a part. Unlike GLib's, it does
 * not wait for the disk, so it is for files that can be made again.
 */
bool file_replace(const char *path, const void *bytes, size_t size, int mode, GError **error);

#endif
