// SPDX-License-Identifier: GPL-2.0
#include "symbols/held_file.h"

#include "symbols/build_id_cache.h"
#include "symbols/cache.h"
#include "symbols/mapping.h"

/* A file that more processes map is taken to be sampled. */
#define PROCESSES_MAX 1024

struct held_file {
	const char *path;
	struct file_identity identity;
	struct image *image;
	GArray *pids;
};

struct held_file *held_file_new(const char *path, const struct file_identity *identity,
				struct image *image)
{
	struct held_file file = { path, *identity, image, NULL };

	if (image->build_id.size ? build_id_cache_has(image)
				 : cache_has(cache_object_name(path, identity).text)) {
		image_free(image);
		return NULL;
	}
	file.pids = g_array_new(false, false, sizeof(uint32_t));
	return g_memdup2(&file, sizeof(file));
}

void held_file_free(struct held_file *file)
{
	if (!file)
		return;
	image_free(file->image);
	g_array_unref(file->pids);
	g_free(file);
}

void held_file_add_process(struct held_file *file, uint32_t pid)
{
	if (file->pids->len < PROCESSES_MAX)
		g_array_append_val(file->pids, pid);
}

static bool is_sampled(const struct held_file *file, const struct sampled_processes *sampled)
{
	for (guint i = 0; i < file->pids->len; i++) {
		if (sampled_processes_has(sampled, g_array_index(file->pids, uint32_t, i)))
			return true;
	}
	return file->pids->len == PROCESSES_MAX;
}

/* Without a build ID, only the file's time shows that it was not overwritten in place. */
static bool was_overwritten(const struct held_file *file)
{
	const struct stat *then = &file->image->status;
	struct stat now;

	return !stat(file->path, &now) && now.st_dev == then->st_dev &&
	       now.st_ino == then->st_ino && timespec_ns(now.st_mtim) != file->identity.modified_ns;
}

void held_file_cache(const struct held_file *file, const struct sampled_processes *sampled)
{
	size_t size;
	const char *bytes = elf_rawfile(file->image->elf, &size);

	if (!bytes || !is_sampled(file, sampled))
		return;
	if (file->image->build_id.size)
		build_id_cache_add(file->path, file->image);
	else if (!was_overwritten(file))
		cache_store(cache_object_name(file->path, &file->identity).text, bytes, size);
}
