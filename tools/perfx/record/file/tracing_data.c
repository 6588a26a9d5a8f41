// SPDX-License-Identifier: GPL-2.0
#include "record/file/tracing_data.h"

#include "base/sysfs.h"
#include "events/event.h"
#include "perfdata/encode.h"

#include <errno.h>
#include <glob.h>
#include <string.h>
#include <tracefs.h>
#include <unistd.h>

#define TRACING_MAGIC "\x17\x08\x44tracing"
#define TRACING_VERSION "0.6"

/* Returns the folder among @pattern's matches that describes tracepoint @id, or NULL. */
static char *folder_with_id(const char *pattern, uint64_t id)
{
	char *folder = NULL;
	glob_t matches;

	if (glob(pattern, GLOB_NOSORT | GLOB_ONLYDIR, NULL, &matches))
		return NULL;
	for (size_t i = 0; i < matches.gl_pathc && !folder; i++) {
		int64_t found;

		if (sysfs_number(&found, "%s/id", matches.gl_pathv[i]) && (uint64_t)found == id)
			folder = g_strdup(matches.gl_pathv[i]);
	}
	globfree(&matches);
	return folder;
}

/* The event's name usually gives its folder, unless the event was renamed or given by number. */
static char *find_tracepoint(const char *root, const struct event *event)
{
	g_auto(GStrv) parts = g_strsplit_set(event->name, ":/", 3);
	g_autofree char *anywhere = g_build_filename(root, "events", "*", "*", NULL);
	g_autofree char *named = g_build_filename(root, "events", parts[0], parts[1], NULL);
	char *folder = folder_with_id(named, event->attr.config);

	return folder ? folder : folder_with_id(anywhere, event->attr.config);
}

/* Appends a file's length in @width bytes, and then its text. */
static bool put_file(GByteArray *out, size_t width, const char *folder, const char *name,
		     GError **error)
{
	g_autofree char *path = g_build_filename(folder, name, NULL);
	g_autofree char *text = NULL;
	size_t size = 0;
	bool read = g_file_get_contents(path, &text, &size, error);

	if (width == sizeof(uint32_t))
		put_u32(out, size);
	else
		put_u64(out, size);
	put_bytes(out, text, size);
	return read;
}

static bool put_head(GByteArray *out, const char *root, GError **error)
{
	const uint8_t machine[] = { G_BYTE_ORDER == G_BIG_ENDIAN, sizeof(long) };

	put_bytes(out, TRACING_MAGIC, strlen(TRACING_MAGIC));
	put_text(out, TRACING_VERSION, 1);
	put_bytes(out, machine, sizeof(machine));
	put_u32(out, getpagesize());
	put_text(out, "header_page", 1);
	if (!put_file(out, sizeof(uint64_t), root, "events/header_page", error))
		return false;
	put_text(out, "header_event", 1);
	return put_file(out, sizeof(uint64_t), root, "events/header_event", error);
}

/* Each format is put as a system of one event, which readers take like any other. */
static bool put_format(GByteArray *out, const char *root, const struct event *event, GError **error)
{
	g_autofree char *folder = find_tracepoint(root, event);
	g_autofree char *system = NULL;

	if (!folder)
		return fail(error, ENOENT, "%s does not describe the tracepoint %s", root,
			    event->name);
	system = g_path_get_dirname(folder);
	put_text(out, strrchr(system, '/') + 1, 1);
	put_u32(out, 1);
	return put_file(out, sizeof(uint64_t), folder, "format", error);
}

bool tracing_data_put(GByteArray *out, const GPtrArray *events, GError **error)
{
	g_autoptr(GHashTable) ids = g_hash_table_new(g_int64_hash, g_int64_equal);
	g_autoptr(GByteArray) formats = g_byte_array_new();
	const char *root = tracefs_tracing_dir();

	if (!root)
		return fail(error, ENOENT,
			    "tracepoints need tracefs: mount -t tracefs none /sys/kernel/tracing");
	for (guint i = 0; i < events->len; i++) {
		struct event *event = events->pdata[i];

		if (event->attr.type == PERF_TYPE_TRACEPOINT &&
		    g_hash_table_add(ids, &event->attr.config) &&
		    !put_format(formats, root, event, error))
			return false;
	}
	if (!put_head(out, root, error))
		return false;
	put_u32(out, 0); /* ftrace's own formats */
	put_u32(out, g_hash_table_size(ids));
	put_bytes(out, formats->data, formats->len);
	put_u32(out, 0); /* kallsyms */
	/* Readers need printk_formats only for the few fields that point to a constant string. */
	put_file(out, sizeof(uint32_t), root, "printk_formats", NULL);
	put_u64(out, 0); /* saved_cmdlines */
	return true;
}
