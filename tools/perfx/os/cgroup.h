/* SPDX-License-Identifier: GPL-2.0 */
#ifndef PERFX_OS_CGROUP_H
#define PERFX_OS_CGROUP_H

#include "base/error.h"

/* Where the hierarchy that perf events use is mounted. The caller frees it. */
char *cgroup_mount(GError **error);
/*
 * The directory of a cgroup, named from the root of that hierarchy or by its
 * full path. The caller frees it.
 */
char *cgroup_path(const char *name, GError **error);

#endif
