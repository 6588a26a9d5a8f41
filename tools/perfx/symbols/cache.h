/* SPDX-License-Identifier: GPL-2.0 */
/* ~/.cache/perfx, which holds only what can be deleted at any time. */
#ifndef PERFX_SYMBOLS_CACHE_H
#define PERFX_SYMBOLS_CACHE_H

#include "symbols/build_id.h"

struct cache_name {
	char text[64];
};

/* The name of a copy of the ELF file with that build ID. */
struct cache_name cache_object_name(const struct build_id *id);
/* The caller frees it. */
char *cache_path(const char *name);
/* Is there such a file, and is it this user's? */
bool cache_has(const char *name);
/* Atomic, and readable by this user alone. Failing to store is no error. */
void cache_store(const char *name, const void *bytes, size_t size);

#endif
