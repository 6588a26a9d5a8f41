/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A container's files go when it does. The recorder holds on to them, and at its
 * end caches those of each file system whose code was sampled.
 */
#ifndef PERFX_SYMBOLS_CONTAINER_CACHE_H
#define PERFX_SYMBOLS_CONTAINER_CACHE_H

#include "symbols/image.h"
#include "symbols/mapped_file.h"

struct container_cache;

/* Takes @image, which has a build ID. Makes *@container_cache on first use. */
void container_cache_hold(struct container_cache **container_cache, const struct mapped_file *file,
			  struct image *image);
/* Each mapping of a held file. */
void container_cache_see_mapping(struct container_cache *container_cache,
				 const struct mapped_file *file);
void container_cache_see_addresses(struct container_cache *container_cache,
				   const uint64_t *addresses, size_t count);
void container_cache_store(const struct container_cache *container_cache);
void container_cache_free(struct container_cache *container_cache);

#endif
