// SPDX-License-Identifier: GPL-2.0
/* From the names on the command line to the recordings that they stand for. */
#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"
#include "cli/input.h"

/* Rotated files' names sort by time, and the one that is still being written has no time. */
static int oldest_first(const void *a, const void *b)
{
	const char *left = *(const char *const *)a, *right = *(const char *const *)b;

	if (g_str_has_prefix(left, right) || g_str_has_prefix(right, left))
		return strcmp(right, left);
	return strcmp(left, right);
}

/* A file that cannot be opened counts, so that it is reported and not silently left out. */
static bool may_be_recording(const char *path)
{
	int fd;
	bool is_one;

	if (!g_file_test(path, G_FILE_TEST_IS_REGULAR))
		return false;
	fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
	if (fd < 0)
		return errno != ENOENT;
	is_one = file_is_recording_at(fd, 0);
	close(fd);
	return is_one;
}

/* Returns NULL, with an error, if there is none. */
static GPtrArray *recordings_in(const char *folder, GError **error)
{
	g_autoptr(GPtrArray) paths = g_ptr_array_new_with_free_func(g_free);
	g_autoptr(GDir) dir = g_dir_open(folder, 0, NULL);
	const char *name;

	if (!dir) {
		fail_errno(error, "%s: cannot list the directory", folder);
		return NULL;
	}
	while ((name = g_dir_read_name(dir))) {
		g_autofree char *path = g_build_filename(folder, name, NULL);

		if (*name != '.' && may_be_recording(path))
			g_ptr_array_add(paths, g_steal_pointer(&path));
	}
	g_ptr_array_sort(paths, oldest_first);
	if (paths->len)
		return g_steal_pointer(&paths);
	fail(error, ENODATA, "%s: the directory holds no recording", folder);
	return NULL;
}

/* A file that is named twice, or by a link as well, is read once. */
static void add_path(GPtrArray *paths, GHashTable *seen, const char *path)
{
	struct stat file;

	if (g_hash_table_add(seen, g_str_equal(path, "-") || stat(path, &file)
					   ? g_strconcat("name ", path, NULL)
					   : g_strdup_printf("%ju %ju", (uintmax_t)file.st_dev,
							     (uintmax_t)file.st_ino)))
		g_ptr_array_add(paths, g_strdup(path));
}

GStrv input_list_recordings(const char *first, char *const *others, GError **error)
{
	g_autoptr(GHashTable) seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	g_autoptr(GPtrArray) paths = g_ptr_array_new_with_free_func(g_free);

	for (const char *name = first ?: *others++; name; name = others ? *others++ : NULL) {
		g_autoptr(GPtrArray) inside = NULL;

		if (g_str_equal(name, "-") || !g_file_test(name, G_FILE_TEST_IS_DIR)) {
			add_path(paths, seen, name);
			continue;
		}
		inside = recordings_in(name, error);
		if (!inside)
			return NULL;
		for (guint i = 0; i < inside->len; i++)
			add_path(paths, seen, inside->pdata[i]);
	}
	g_ptr_array_add(paths, NULL);
	return (GStrv)g_ptr_array_steal(paths, NULL);
}
