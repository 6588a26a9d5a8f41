// SPDX-License-Identifier: GPL-2.0
#include "symbols/container_cache.h"

#include "symbols/cache.h"
#include "symbols/ranges.h"

#include <sys/sysmacros.h>

#define HELD_MAX 512
#define MAPPINGS_MAX 16384

struct file_system {
	dev_t device;
	bool sampled;
};

struct held_file {
	struct image *image;
	const struct file_system *file_system;
};

struct container_cache {
	struct held_file files[HELD_MAX];
	size_t file_count;
	struct file_system file_systems[HELD_MAX];
	size_t file_system_count;
	/* The mappings of all processes together, each pointing to its struct file_system. */
	struct ranges *mappings;
	size_t mapping_count;
	size_t unsampled;
};

static struct file_system *find_file_system(struct container_cache *cache,
					    const struct mapped_file *file)
{
	for (size_t i = 0; i < cache->file_system_count; i++) {
		if (cache->file_systems[i].device == makedev(file->major, file->minor))
			return &cache->file_systems[i];
	}
	return NULL;
}

static bool is_held(const struct container_cache *cache, const struct build_id *id)
{
	for (size_t i = 0; i < cache->file_count; i++) {
		if (build_id_matches(&cache->files[i].image->build_id, id))
			return true;
	}
	return false;
}

static void mark_sampled(struct container_cache *cache, struct file_system *file_system)
{
	cache->unsampled -= !file_system->sampled;
	file_system->sampled = true;
}

void container_cache_hold(struct container_cache **slot, const struct mapped_file *file,
			  struct image *image)
{
	struct container_cache *cache = *slot ? *slot : g_new0(struct container_cache, 1);
	struct file_system *file_system = find_file_system(cache, file);

	*slot = cache;
	if (cache->file_count == HELD_MAX || is_held(cache, &image->build_id) ||
	    cache_has(cache_object_name(&image->build_id).text)) {
		image_free(image);
		return;
	}
	if (!file_system) {
		file_system = &cache->file_systems[cache->file_system_count++];
		file_system->device = makedev(file->major, file->minor);
		cache->unsampled++;
	}
	cache->files[cache->file_count++] = (struct held_file){ image, file_system };
}

void container_cache_see_mapping(struct container_cache *cache, const struct mapped_file *file)
{
	struct file_system *file_system = find_file_system(cache, file);
	const struct range *hidden = ranges_find(cache->mappings, file->start);

	if (!file_system || file_system->sampled)
		return;
	/* If a sample could no longer be traced to its file system, assume that it was sampled. */
	if (hidden && hidden->target != file_system)
		mark_sampled(cache, hidden->target);
	if (++cache->mapping_count > MAPPINGS_MAX)
		mark_sampled(cache, file_system);
	else
		ranges_put(&cache->mappings,
			   (struct range){ file->start, file->start + file->size, 0, file_system });
}

void container_cache_see_addresses(struct container_cache *cache, const uint64_t *addresses,
				   size_t count)
{
	for (size_t i = 0; i < count && cache->unsampled; i++) {
		const struct range *mapping = ranges_find(cache->mappings, addresses[i]);

		if (mapping)
			mark_sampled(cache, mapping->target);
	}
}

void container_cache_store(const struct container_cache *cache)
{
	for (size_t i = 0; i < cache->file_count; i++) {
		const struct image *image = cache->files[i].image;
		size_t size;
		const char *bytes = elf_rawfile(image->elf, &size);

		if (bytes && cache->files[i].file_system->sampled)
			cache_store(cache_object_name(&image->build_id).text, bytes, size);
	}
}

void container_cache_free(struct container_cache *cache)
{
	if (!cache)
		return;
	for (size_t i = 0; i < cache->file_count; i++)
		image_free(cache->files[i].image);
	ranges_release(cache->mappings);
	g_free(cache);
}
