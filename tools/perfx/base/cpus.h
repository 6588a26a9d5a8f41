/* SPDX-License-Identifier: GPL-2.0 */
/* Sets of CPU numbers. */
#ifndef PERFX_BASE_CPUS_H
#define PERFX_BASE_CPUS_H

#include "base/error.h"

#define CPUS_MAX 65536

/* The CPUs are ascending, without repeats. A set is one allocation, which g_free() releases. */
struct cpus {
	unsigned int count;
	int cpu[];
};

/*
 * Parses a list such as "0-3,8", in any order. An empty text is the empty set. This function and
 * the next three return NULL, with an error, if the list is malformed or cannot be read.
 */
struct cpus *cpus_parse(const char *text, GError **error);
/* Reads such a list from a file. */
struct cpus *cpus_read(const char *path, GError **error);
struct cpus *cpus_online(GError **error);
/* Returns the CPUs that are present, whether online or not. */
struct cpus *cpus_present(GError **error);
struct cpus *cpus_copy(const struct cpus *cpus);
bool cpus_has(const struct cpus *cpus, int cpu);
/* Returns the shortest list for the set, as "0-3,8". The caller frees it. */
char *cpus_format(const struct cpus *cpus);

#endif
