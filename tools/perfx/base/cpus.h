/* SPDX-License-Identifier: GPL-2.0 */
/* Sets of CPU numbers. */
#ifndef PERFX_BASE_CPUS_H
#define PERFX_BASE_CPUS_H

#include "base/error.h"

#define CPUS_MAX 65536

/* Ascending, without repeats. One allocation: g_free() or g_autofree releases it. */
struct cpus {
	unsigned int count;
	int cpu[];
};

/* "0-3,8", in any order. An empty text is the empty set. */
struct cpus *cpus_parse(const char *text, GError **error);
/* From a file that holds such a list. */
struct cpus *cpus_read(const char *path, GError **error);
struct cpus *cpus_online(GError **error);
/* Online or not. */
struct cpus *cpus_present(GError **error);
struct cpus *cpus_copy(const struct cpus *cpus);
bool cpus_has(const struct cpus *cpus, int cpu);
/* The shortest list, as "0-3,8". The caller frees it. */
char *cpus_format(const struct cpus *cpus);

#endif
