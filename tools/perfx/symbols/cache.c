// SPDX-License-Identifier: GPL-2.0
#include "symbols/cache.h"

#include "base/file.h"

#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

struct cache_name cache_object_name(const struct build_id *id)
{
	struct cache_name name;

	g_snprintf(name.text, sizeof(name.text), "objects/%s", build_id_text(id).text);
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
static bool make_our_folder(const char *path)
{
	g_autofree char *parent = g_path_get_dirname(path);

	if (g_file_test(path, G_FILE_TEST_EXISTS) || g_str_equal(parent, path))
		return is_ours(path);
	return make_our_folder(parent) && !mkdir(path, 0700);
}

void cache_store(const char *name, const void *bytes, size_t size)
{
	g_autofree char *path = cache_path(name);
	g_autofree char *folder = g_path_get_dirname(path);
	struct rlimit limit;

	/* Past this limit a write raises SIGXFSZ. */
	if (!getrlimit(RLIMIT_FSIZE, &limit) && size <= limit.rlim_cur && make_our_folder(folder))
		file_replace(path, bytes, size, 0600, NULL);
}
