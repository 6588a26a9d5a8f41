/* SPDX-License-Identifier: GPL-2.0 */
/* The files in ~/.cache/perfx. Any of them can be deleted at any time. */
#ifndef PERFX_SYMBOLS_CACHE_H
#define PERFX_SYMBOLS_CACHE_H

#include "symbols/embedded.h"

struct cache_name {
	char text[64];
};

/*
 * Returns the name under which an ELF file is cached. perf's cache takes the files that have build
 * IDs, so this one gets the others; but earlier releases stored both kinds here.
 */
struct cache_name cache_object_name(const char *path, const struct file_identity *identity);
/* Returns the full path of @name, which the caller frees. */
char *cache_path(const char *name);
/* Returns whether the cache has @name, in a file that this user owns. */
bool cache_has(const char *name);
/* Stores a file atomically, readable by this user alone. A failure is ignored. */
void cache_store(const char *name, const void *bytes, size_t size);

/* These two serve perf's cache as well. The first fails in a folder of another user's. */
bool cache_make_folder(const char *path);
void cache_write(const char *path, const void *bytes, size_t size);

#endif
