// SPDX-License-Identifier: GPL-2.0
#include "symbols/build_id_cache.h"

#include "symbols/cache.h"
#include "symbols/kallsyms.h"
#include "symbols/mapping.h"

#include <string.h>
#include <unistd.h>

/* A copy outlasts 'cp' over the original, and a hard link does not. But a link takes no time. */
#define COPY_BYTES_MAX (32 << 20)

static char *link_path(const struct build_id *id)
{
	struct build_id_text hex = build_id_text(id);

	return g_strdup_printf("%s/.debug/.build-id/%.2s/%s", g_get_home_dir(), hex.text,
			       hex.text + 2);
}

char *build_id_cache_path(const struct build_id *id, const char *leaf)
{
	g_autofree char *link = link_path(id);

	return g_build_filename(link, leaf, NULL);
}

/* Makes the folder of @id and the link to it. Returns the path of @leaf there, or NULL. */
static char *make_entry(const char *object, const struct build_id *id, const char *leaf)
{
	/* A container chooses its paths, and none may lead out of the cache. */
	g_autofree char *rooted = g_canonicalize_filename(object, "/");
	g_autofree char *entry = g_build_filename(rooted, build_id_text(id).text, NULL);
	g_autofree char *folder = g_build_filename(g_get_home_dir(), ".debug", entry, NULL);
	g_autofree char *target = g_strconcat("../..", entry, NULL);
	g_autofree char *link = link_path(id);
	g_autofree char *links = g_path_get_dirname(link);

	if (g_str_has_prefix(rooted, "/.build-id") || !cache_make_folder(links))
		return NULL;
	if (!g_file_test(link, G_FILE_TEST_IS_DIR)) {
		unlink(link);
		if (!cache_make_folder(folder) || symlink(target, link))
			return NULL;
	}
	return g_build_filename(link, leaf, NULL);
}

/* An entry may be a hard link to a file that was overwritten since, so its contents decide. */
static bool holds_image(const char *path, const struct image *image)
{
	struct image *kept = image_open(path);
	bool holds = kept && build_id_matches(&kept->build_id, &image->build_id) &&
		     kept->status.st_size >= image->status.st_size;

	image_free(kept);
	return holds;
}

bool build_id_cache_has(const struct image *image)
{
	g_autofree char *path = build_id_cache_path(&image->build_id, "elf");

	return holds_image(path, image);
}

/* A link to a set-ID program would keep its privileges, and its faults, after an upgrade. */
static bool link_large_file(const char *path, const struct image *image, const char *entry)
{
	if (image->status.st_size <= COPY_BYTES_MAX || image->status.st_mode & (S_ISUID | S_ISGID))
		return false;
	unlink(entry);
	return !link(path, entry) && holds_image(entry, image);
}

void build_id_cache_add(const char *path, const struct image *image)
{
	g_autofree char *entry = make_entry(path, &image->build_id, "elf");
	size_t size;
	const char *bytes = elf_rawfile(image->elf, &size);

	if (!entry || !bytes || holds_image(entry, image) || link_large_file(path, image, entry))
		return;
	cache_write(entry, bytes, size);
	/* The file may have been overwritten in place since it was opened. */
	if (!holds_image(entry, image))
		unlink(entry);
}

/* Returns the path at which to store @leaf, or NULL if it is there already or cannot be. */
static char *make_missing_entry(const char *object, const struct build_id *id, const char *leaf)
{
	g_autofree char *entry = id->size ? make_entry(object, id, leaf) : NULL;

	return entry && access(entry, F_OK) ? g_steal_pointer(&entry) : NULL;
}

void build_id_cache_add_vdso(void)
{
	size_t size;
	const void *bytes = running_vdso(&size);
	struct image *image = bytes ? image_from_memory(bytes, size) : NULL;
	g_autofree char *entry =
		image ? make_missing_entry(VDSO_OBJECT, &image->build_id, "vdso") : NULL;

	if (entry)
		cache_write(entry, bytes, size);
	image_free(image);
}

void build_id_cache_add_kallsyms(const char *listing)
{
	struct build_id id = running_build_id(KERNEL_OBJECT);
	g_autofree char *entry = make_missing_entry(KERNEL_OBJECT, &id, "kallsyms");
	g_autofree char *text = NULL;

	if (entry && !listing && g_file_get_contents("/proc/kallsyms", &text, NULL, NULL))
		listing = text;
	if (entry && listing)
		cache_write(entry, listing, strlen(listing));
}
