/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What perfx uses that Linux 5.10's headers and GLib 2.66 lack. The build puts this before every
 * source, and scripts/check-oldest-build checks that it is enough.
 */
#ifndef PERFX_BASE_COMPAT_H
#define PERFX_BASE_COMPAT_H

#include <glib.h>
#include <linux/perf_event.h>
#include <string.h>
#include <unistd.h>

/* Distributions backport these, so no version tells whether the header's enums have them. */
#define PERF_COUNT_SW_CGROUP_SWITCHES 11
#define PERF_RECORD_AUX_OUTPUT_HW_ID 21
#define PERF_FORMAT_LOST (1U << 4)
#define PERF_SAMPLE_DATA_PAGE_SIZE (1U << 22)
#define PERF_SAMPLE_CODE_PAGE_SIZE (1U << 23)
#define PERF_SAMPLE_WEIGHT_STRUCT (1U << 24)

#ifndef PERF_SAMPLE_WEIGHT_TYPE
#define PERF_SAMPLE_WEIGHT_TYPE (PERF_SAMPLE_WEIGHT | PERF_SAMPLE_WEIGHT_STRUCT)
#endif
#ifndef PERF_RECORD_MISC_MMAP_BUILD_ID
#define PERF_RECORD_MISC_MMAP_BUILD_ID (1 << 14)
#endif
#ifndef PERF_PMU_TYPE_SHIFT
#define PERF_PMU_TYPE_SHIFT 32
#define PERF_HW_EVENT_MASK 0xffffffff
#endif

#if !GLIB_CHECK_VERSION(2, 68, 0)
#define G_NORETURN G_GNUC_NORETURN

static inline void *g_memdup2(const void *bytes, gsize size)
{
	return bytes && size ? memcpy(g_malloc(size), bytes, size) : NULL;
}

static inline guint g_string_replace(GString *string, const char *old, const char *new, guint limit)
{
	g_auto(GStrv) pieces = g_strsplit(string->str, old, limit ? (int)limit + 1 : -1);
	g_autofree char *joined = g_strjoinv(new, pieces);

	g_string_assign(string, joined);
	return MAX(g_strv_length(pieces), 1) - 1;
}

typedef GPtrArray GStrvBuilder;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(GStrvBuilder, g_ptr_array_unref)

static inline GStrvBuilder *g_strv_builder_new(void)
{
	return g_ptr_array_new_with_free_func(g_free);
}

static inline void g_strv_builder_add(GStrvBuilder *builder, const char *word)
{
	g_ptr_array_add(builder, g_strdup(word));
}

static inline GStrv g_strv_builder_end(GStrvBuilder *builder)
{
	g_ptr_array_add(builder, NULL);
	return (GStrv)g_ptr_array_steal(builder, NULL);
}
#endif

#if !GLIB_CHECK_VERSION(2, 70, 0)
static inline void g_strv_builder_addv(GStrvBuilder *builder, const char **words)
{
	for (; *words; words++)
		g_strv_builder_add(builder, *words);
}
#endif

#if !GLIB_CHECK_VERSION(2, 72, 0)
static inline const char *g_get_user_state_dir(void)
{
	g_autofree char *usual = g_build_filename(g_get_home_dir(), ".local", "state", NULL);
	const char *chosen = g_getenv("XDG_STATE_HOME");

	return chosen && *chosen ? chosen : g_intern_string(usual);
}
#endif

#endif
