/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A container's files disappear when it ends, often before the report is made. So the recorder
 * keeps them mapped, and at its end copies those of each file system that had samples to
 * ~/.cache/perfx.
 */
#ifndef PERFX_SYMBOLS_CONTAINER_CACHE_H
#define PERFX_SYMBOLS_CONTAINER_CACHE_H

#include "symbols/image.h"
#include "symbols/mapped_file.h"

struct container_cache;

/*
 * Keeps @image, which has a build ID, and takes ownership of it. Creates *@container_cache on first
 * use. Past a fixed number of files, further ones are dropped.
 */
void container_cache_hold(struct container_cache **container_cache, const struct mapped_file *file,
			  struct image *image);
/* Call this for each mapping of a kept file, so that samples can be traced to its file system. */
void container_cache_see_mapping(struct container_cache *container_cache,
				 const struct mapped_file *file);
/* Marks the file systems that these sampled addresses fall in. */
void container_cache_see_addresses(struct container_cache *container_cache,
				   const uint64_t *addresses, size_t count);
/* Copies the kept files of the marked file systems to the cache. A failure is ignored. */
void container_cache_store(const struct container_cache *container_cache);
void container_cache_free(struct container_cache *container_cache);

#endif
