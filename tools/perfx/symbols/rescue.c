// SPDX-License-Identifier: GPL-2.0
#include "symbols/rescue.h"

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

struct rescue {
	struct held_file files[HELD_MAX];
	size_t file_count;
	struct file_system file_systems[HELD_MAX];
	size_t file_system_count;
	/* Of all processes together, while their struct file_system has no sample. */
	struct ranges *mappings;
	size_t mapping_count;
	size_t unsampled;
};

static struct file_system *find_file_system(struct rescue *rescue, const struct mapped_file *file)
{
	for (size_t i = 0; i < rescue->file_system_count; i++) {
		if (rescue->file_systems[i].device == makedev(file->major, file->minor))
			return &rescue->file_systems[i];
	}
	return NULL;
}

static bool is_held(const struct rescue *rescue, const struct build_id *id)
{
	for (size_t i = 0; i < rescue->file_count; i++) {
		if (build_id_matches(&rescue->files[i].image->build_id, id))
			return true;
	}
	return false;
}

static void mark_sampled(struct rescue *rescue, struct file_system *file_system)
{
	rescue->unsampled -= !file_system->sampled;
	file_system->sampled = true;
}

void rescue_hold(struct rescue **slot, const struct mapped_file *file, struct image *image)
{
	struct rescue *rescue = *slot ? *slot : g_new0(struct rescue, 1);
	struct file_system *file_system = find_file_system(rescue, file);

	*slot = rescue;
	if (rescue->file_count == HELD_MAX || is_held(rescue, &image->build_id) ||
	    cache_has(cache_object_name(&image->build_id).text)) {
		image_free(image);
		return;
	}
	if (!file_system) {
		file_system = &rescue->file_systems[rescue->file_system_count++];
		file_system->device = makedev(file->major, file->minor);
		rescue->unsampled++;
	}
	rescue->files[rescue->file_count++] = (struct held_file){ image, file_system };
}

void rescue_see_mapping(struct rescue *rescue, const struct mapped_file *file)
{
	struct file_system *file_system = find_file_system(rescue, file);
	const struct range *hidden = ranges_find(rescue->mappings, file->start);

	if (!file_system || file_system->sampled)
		return;
	/* Where a sample could no longer be told apart, keep the files. */
	if (hidden && hidden->target != file_system)
		mark_sampled(rescue, hidden->target);
	if (++rescue->mapping_count > MAPPINGS_MAX)
		mark_sampled(rescue, file_system);
	else
		ranges_put(&rescue->mappings,
			   (struct range){ file->start, file->start + file->size, 0, file_system });
}

void rescue_see_addresses(struct rescue *rescue, const uint64_t *addresses, size_t count)
{
	for (size_t i = 0; i < count && rescue->unsampled; i++) {
		const struct range *mapping = ranges_find(rescue->mappings, addresses[i]);

		if (mapping)
			mark_sampled(rescue, mapping->target);
	}
}

void rescue_store(const struct rescue *rescue)
{
	for (size_t i = 0; i < rescue->file_count; i++) {
		const struct image *image = rescue->files[i].image;
		size_t size;
		const char *bytes = elf_rawfile(image->elf, &size);

		if (bytes && rescue->files[i].file_system->sampled)
			cache_store(cache_object_name(&image->build_id).text, bytes, size);
	}
}

void rescue_free(struct rescue *rescue)
{
	if (!rescue)
		return;
	for (size_t i = 0; i < rescue->file_count; i++)
		image_free(rescue->files[i].image);
	ranges_release(rescue->mappings);
	g_free(rescue);
}
