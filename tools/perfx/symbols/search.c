// SPDX-License-Identifier: GPL-2.0
/* Where a recorded object and its debug file may be, and whether a file found there is it. */
#include "symbols/cache.h"
#include "symbols/internal.h"

#include <elfutils/libdwelf.h>
#include <string.h>

#define DEBUG_ROOT "/usr/lib/debug"
#define DELETED " (deleted)"

static void add_path(GPtrArray *paths, const char *format, ...) G_GNUC_PRINTF(2, 3);

static void add_path(GPtrArray *paths, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	g_ptr_array_add(paths, g_strdup_vprintf(format, args));
	va_end(args);
}

/* The file systems to look in, best first. The first is --symfs, if that was given. */
static GPtrArray *roots(const struct symbolizer *symbolizer, uint32_t pid)
{
	GPtrArray *paths = g_ptr_array_new_with_free_func(g_free);

	if (symbolizer->options.symfs)
		add_path(paths, "%s", symbolizer->options.symfs);
	g_ptr_array_add(paths, g_strdup(""));
	if (pid)
		add_path(paths, "/proc/%u/root", pid);
	return paths;
}

/* A file in stock perf's build ID cache. */
static void add_perf_cache(GPtrArray *paths, const struct build_id *id, const char *leaf)
{
	struct build_id_text hex = build_id_text(id);

	if (id->size)
		add_path(paths, "%s/.debug/.build-id/%.2s/%s/%s", g_get_home_dir(), hex.text,
			 hex.text + 2, leaf);
}

static void add_debug_by_id(GPtrArray *paths, const char *root, const struct build_id *id)
{
	struct build_id_text hex = build_id_text(id);

	if (id->size)
		add_path(paths, "%s" DEBUG_ROOT "/.build-id/%.2s/%s.debug", root, hex.text,
			 hex.text + 2);
}

/* The path that the file had, without the kernel's remark. */
static char *original_path(const struct source *source)
{
	const char *path = source->name.path;

	return g_strndup(path,
			 strlen(path) - (g_str_has_suffix(path, DELETED) ? strlen(DELETED) : 0));
}

static struct file_identity recorded_identity(const struct symbolizer *symbolizer,
					      const struct source *source)
{
	const struct known_file *known = g_hash_table_lookup(symbolizer->identities, &source->name);
	const struct build_id *id = g_hash_table_lookup(symbolizer->build_ids, source->name.path);

	if (known)
		return known->identity;
	if (source->name.build_id.size || !id)
		id = &source->name.build_id;
	return (struct file_identity){ .build_id = *id };
}

/* Goes by the strongest evidence that the recording has. Copies under --symfs are @vouched for. */
static bool is_recorded_file(const struct symbolizer *symbolizer, const struct source *source,
			     const struct image *image, bool vouched)
{
	const struct file_identity *identity = &source->identity;
	int64_t written_ns = timespec_ns(symbolizer->options.written_at);
	int64_t modified_ns = timespec_ns(image->status.st_mtim);

	if (identity->build_id.size)
		return build_id_matches(&identity->build_id, &image->build_id);
	if (identity->size)
		return !image->build_id.size && identity->size == (uint64_t)image->status.st_size &&
		       (vouched || identity->modified_ns == modified_ns);
	if (vouched)
		return true;
	if (!recorded_on_this_host(symbolizer) || (written_ns && modified_ns > written_ns))
		return false;
	if (source->name.key.inode)
		return image_is_inode(image, source->name.key.inode, source->name.key.generation);
	return symbolizer->hostname && recorded_on_this_release(symbolizer);
}

static struct image *find_file(struct symbolizer *symbolizer, struct source *source, bool *other)
{
	g_autoptr(GPtrArray) bases = roots(symbolizer, source->pid);
	g_autoptr(GPtrArray) paths = g_ptr_array_new_with_free_func(g_free);
	const struct build_id *id = &source->identity.build_id;
	g_autofree char *path = original_path(source);

	for (size_t i = 0; i < bases->len; i++)
		add_path(paths, "%s%s", (char *)bases->pdata[i], path);
	if (id->size)
		g_ptr_array_add(paths, cache_path(cache_object_name(id).text));
	add_perf_cache(paths, id, "elf");

	for (size_t i = 0; i < paths->len; i++) {
		struct image *image = image_open(paths->pdata[i]);

		if (!image)
			continue;
		if (is_recorded_file(symbolizer, source, image, !i && symbolizer->options.symfs))
			return image;
		image_free(image);
		*other = true;
	}
	return NULL;
}

static struct image *first_with_id(const GPtrArray *paths, const struct build_id *id)
{
	for (size_t i = 0; i < paths->len; i++) {
		struct image *image = image_open(paths->pdata[i]);

		if (image && build_id_matches(&image->build_id, id))
			return image;
		image_free(image);
	}
	return NULL;
}

static struct image *find_vdso(struct symbolizer *symbolizer, const struct source *source)
{
	g_autoptr(GPtrArray) paths = g_ptr_array_new_with_free_func(g_free);
	const struct build_id *id = &source->identity.build_id;
	bool low = source->name.key.inode;
	struct image *image = NULL;
	const void *bytes;
	size_t size;

	bytes = symbolizer->vdso ? g_bytes_get_data(symbolizer->vdso, &size) : running_vdso(&size);
	if (bytes)
		image = image_from_memory(bytes, size);
	if (image && low == (gelf_getclass(image->elf) == ELFCLASS32)) {
		if (symbolizer->vdso || build_id_matches(&image->build_id, id) ||
		    (!id->size && symbolizer->release && recorded_on_this_release(symbolizer) &&
		     recorded_on_this_host(symbolizer)))
			return image;
	}
	image_free(image);
	add_perf_cache(paths, id, "vdso");
	image = first_with_id(paths, id);
	if (image && low != (gelf_getclass(image->elf) == ELFCLASS32))
		g_clear_pointer(&image, image_free);
	return image;
}

static void warn_missing(struct symbolizer *symbolizer, const struct source *source, bool other)
{
	const struct build_id *id = &source->identity.build_id;

	symbolizer_warn(
		symbolizer,
		"no symbols for %s: %s%s%s; --symfs DIR looks in a copy of the recorded system",
		source->name.path,
		!other	   ? "it was not found"
		: id->size ? "the file here is not the one that was recorded"
			   : "the file here cannot be shown to be the one that was recorded",
		id->size ? ", with build ID " : "", build_id_text(id).text);
}

static struct image *find_debug_file(struct symbolizer *symbolizer, const struct source *source)
{
	const struct image *image = source->image;
	const struct build_id *id = image ? &image->build_id : &source->identity.build_id;
	g_autoptr(GPtrArray) bases = roots(symbolizer, source->pid);
	g_autoptr(GPtrArray) paths = g_ptr_array_new_with_free_func(g_free);
	g_autofree char *folder = g_path_get_dirname(source->name.path);
	GElf_Word checksum;
	const char *link = image ? dwelf_elf_gnu_debuglink(image->elf, &checksum) : NULL;

	for (size_t i = 0; i < bases->len; i++) {
		const char *root = bases->pdata[i];

		add_debug_by_id(paths, root, id);
		if (!link)
			continue;
		add_path(paths, "%s%s/%s", root, folder, link);
		add_path(paths, "%s%s/.debug/%s", root, folder, link);
		add_path(paths, "%s" DEBUG_ROOT "%s/%s", root, folder, link);
	}
	add_perf_cache(paths, id, "debug");

	for (size_t i = 0; i < paths->len; i++) {
		struct image *debug = image_open(paths->pdata[i]);
		GElf_Shdr header;

		/* A link may have the name of the stripped file itself. */
		if (debug && image_section(debug, ".symtab", &header) &&
		    (id->size ? build_id_matches(&debug->build_id, id)
			      : link && image_checksum(debug) == checksum))
			return debug;
		image_free(debug);
	}
	return NULL;
}

struct image *source_image(struct symbolizer *symbolizer, struct source *source)
{
	bool other = false;

	if (source->opened)
		return source->image;
	source->opened = true;
	source->identity = recorded_identity(symbolizer, source);
	if (source->kind == OBJECT_VDSO)
		source->image = find_vdso(symbolizer, source);
	else if (source->kind == OBJECT_FILE)
		source->image = find_file(symbolizer, source, &other);
	else
		return NULL;
	if (source->image)
		return source->image;

	/* A debug file has no file offsets, so alone it serves only with the recorded bias. */
	source->debug_opened = true;
	if (source->identity.size)
		source->debug = find_debug_file(symbolizer, source);
	if (!source->debug)
		warn_missing(symbolizer, source, other);
	return NULL;
}

struct image *source_debug_image(struct symbolizer *symbolizer, struct source *source)
{
	if (source_image(symbolizer, source) && !source->debug_opened) {
		source->debug_opened = true;
		source->debug = find_debug_file(symbolizer, source);
	}
	return source->debug;
}

bool source_address(struct symbolizer *symbolizer, struct source *source, uint64_t offset,
		    uint64_t *address)
{
	if (source_image(symbolizer, source))
		return image_address(source->image, offset, address);
	*address = offset + source->identity.code_bias;
	return source->debug != NULL;
}

struct image *find_vmlinux(struct symbolizer *symbolizer, const struct build_id *id)
{
	g_autoptr(GPtrArray) bases = roots(symbolizer, 0);
	g_autoptr(GPtrArray) paths = g_ptr_array_new_with_free_func(g_free);
	const char *release = symbolizer->release ? symbolizer->release : "";

	for (size_t i = 0; i < bases->len; i++) {
		const char *root = bases->pdata[i];

		add_debug_by_id(paths, root, id);
		add_path(paths, "%s" DEBUG_ROOT "/boot/vmlinux-%s", root, release);
		add_path(paths, "%s" DEBUG_ROOT "/lib/modules/%s/vmlinux", root, release);
		add_path(paths, "%s/lib/modules/%s/build/vmlinux", root, release);
		add_path(paths, "%s/boot/vmlinux-%s", root, release);
	}
	add_perf_cache(paths, id, "elf");
	return first_with_id(paths, id);
}
