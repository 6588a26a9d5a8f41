/* SPDX-License-Identifier: GPL-2.0 */
/* The files in ~/.cache/perfx. Any of them can be deleted at any time. */
#ifndef PERFX_SYMBOLS_CACHE_H
#define PERFX_SYMBOLS_CACHE_H

#include "symbols/build_id.h"

struct cache_name {
	char text[64];
};

/* Returns the name under which the ELF file with the build ID @id is cached. */
struct cache_name cache_object_name(const struct build_id *id);
/* Returns the full path of @name, which the caller frees. */
char *cache_path(const char *name);
/* Returns whether the cache has @name, in a file that this user owns. */
bool cache_has(const char *name);
/* Stores a file atomically, readable by this user alone. A failure is ignored. */
void cache_store(const char *name, const void *bytes, size_t size);

#endif
