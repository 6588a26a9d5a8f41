// SPDX-License-Identifier: GPL-2.0
#include "symbols/cache.h"

#include "base/file.h"

#include <inttypes.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

struct cache_name cache_object_name(const char *path, const struct file_identity *identity)
{
	g_autofree char *facts = g_strdup_printf("%" PRIu64 " %" PRId64 " %s", identity->size,
						 identity->modified_ns, path);
	g_autofree char *digest = g_compute_checksum_for_string(G_CHECKSUM_SHA1, facts, -1);
	struct cache_name name;

	g_snprintf(name.text, sizeof(name.text), "objects/%s",
		   identity->build_id.size ? build_id_text(&identity->build_id).text : digest);
	return name;
}

char *cache_path(const char *name)
{
	return g_build_filename(g_get_user_cache_dir(), "perfx", name, NULL);
}

static bool is_ours(const char *path)
{
	struct stat status;

	return !stat(path, &status) && status.st_uid == geteuid();
}

bool cache_has(const char *name)
{
	g_autofree char *path = cache_path(name);

	return is_ours(path);
}

/* Under sudo, HOME may still be the user's, and root should leave no files there. */
bool cache_make_folder(const char *path)
{
	g_autofree char *parent = g_path_get_dirname(path);

	if (g_file_test(path, G_FILE_TEST_EXISTS) || g_str_equal(parent, path))
		return is_ours(path);
	return cache_make_folder(parent) && (!mkdir(path, 0700) || is_ours(path));
}

void cache_write(const char *path, const void *bytes, size_t size)
{
	struct rlimit limit;

	/* Past this limit a write raises SIGXFSZ. */
	if (!getrlimit(RLIMIT_FSIZE, &limit) && size <= limit.rlim_cur)
		file_replace(path, bytes, size, 0600, NULL);
}

void cache_store(const char *name, const void *bytes, size_t size)
{
	g_autofree char *path = cache_path(name);
	g_autofree char *folder = g_path_get_dirname(path);

	if (cache_make_folder(folder))
		cache_write(path, bytes, size);
}
