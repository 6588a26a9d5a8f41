/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Stock perf's build ID cache. A file is kept as ~/.debug/PATH/BUILD_ID/LEAF, and the link
 * ~/.debug/.build-id/BU/ILD_ID points to that folder. LEAF is "elf", "debug", "vdso" or "kallsyms".
 * A failure to store is ignored, since the recording is good without the cache.
 */
#ifndef PERFX_SYMBOLS_BUILD_ID_CACHE_H
#define PERFX_SYMBOLS_BUILD_ID_CACHE_H

#include "symbols/image.h"

/* Returns where the cache would have the file @leaf of @id. The caller frees the path. */
char *build_id_cache_path(const struct build_id *id, const char *leaf);
/* Returns whether the cache has @image, which has a build ID, or a less stripped copy of it. */
bool build_id_cache_has(const struct image *image);
/* Stores @image, which has a build ID and was mapped from @path. */
void build_id_cache_add(const char *path, const struct image *image);
/* Each stores a part of the running kernel, unless the cache has it already. */
void build_id_cache_add_vdso(void);
/* /proc/kallsyms is slow to read, so pass its text as @listing if that is at hand; else NULL. */
void build_id_cache_add_kallsyms(const char *listing);

#endif
