// SPDX-License-Identifier: GPL-2.0
#include "base/cpus.h"

#include <errno.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#include "base/sysfs.h"

struct range {
	int first, last;
};

static size_t cpus_size(size_t count)
{
	return sizeof(struct cpus) + count * sizeof(int);
}

static bool parse_cpu(char *text, int *cpu)
{
	guint64 value;

	if (!g_ascii_string_to_unsigned(g_strstrip(text), 10, 0, CPUS_MAX - 1, &value, NULL))
		return false;
	*cpu = (int)value;
	return true;
}

static bool parse_range(char *text, struct range *range)
{
	char *dash = strchr(text, '-');

	if (dash)
		*dash = '\0';
	return parse_cpu(text, &range->first) && parse_cpu(dash ? dash + 1 : text, &range->last) &&
	       range->first <= range->last;
}

static int compare_ints(const void *a, const void *b)
{
	return *(const int *)a - *(const int *)b;
}

static struct cpus *merge_ranges(GArray *ranges)
{
	g_autoptr(GArray) list = g_array_new(false, false, sizeof(int));
	struct cpus *cpus;
	int next = 0;

	g_array_sort(ranges, compare_ints);
	for (unsigned int i = 0; i < ranges->len; i++) {
		const struct range *range = &g_array_index(ranges, struct range, i);

		for (next = MAX(next, range->first); next <= range->last; next++)
			g_array_append_val(list, next);
	}
	cpus = g_malloc(cpus_size(list->len));
	cpus->count = list->len;
	for (unsigned int i = 0; i < list->len; i++)
		cpus->cpu[i] = g_array_index(list, int, i);
	return cpus;
}

struct cpus *cpus_parse(const char *text, GError **error)
{
	g_autoptr(GArray) ranges = g_array_new(false, false, sizeof(struct range));
	g_auto(GStrv) items = g_strsplit(text, ",", -1);

	for (char **item = items; *item; item++) {
		struct range range;

		if (!*g_strstrip(*item))
			continue;
		if (!parse_range(*item, &range)) {
			fail(error, EINVAL, "'%s' is not a list of CPUs below %d, such as 0-3,8",
			     text, CPUS_MAX);
			return NULL;
		}
		g_array_append_val(ranges, range);
	}
	return merge_ranges(ranges);
}

struct cpus *cpus_read(const char *path, GError **error)
{
	g_autofree char *text = sysfs_text("%s", path);

	if (!text) {
		fail(error, ENOENT, "cannot read %s; is /sys mounted?", path);
		return NULL;
	}
	return cpus_parse(text, error);
}

struct cpus *cpus_online(GError **error)
{
	return cpus_read("/sys/devices/system/cpu/online", error);
}

struct cpus *cpus_present(GError **error)
{
	return cpus_read("/sys/devices/system/cpu/present", error);
}

struct cpus *cpus_copy(const struct cpus *cpus)
{
	return cpus ? g_memdup2(cpus, cpus_size(cpus->count)) : NULL;
}

bool cpus_has(const struct cpus *cpus, int cpu)
{
	return bsearch(&cpu, cpus->cpu, cpus->count, sizeof(int), compare_ints);
}

char *cpus_format(const struct cpus *cpus)
{
	GString *text = g_string_new(NULL);

	for (unsigned int first = 0, last; first < cpus->count; first = last + 1) {
		last = first;
		while (last + 1 < cpus->count && cpus->cpu[last + 1] == cpus->cpu[last] + 1)
			last++;
		g_string_append_printf(text, "%s%d", first ? "," : "", cpus->cpu[first]);
		if (last > first)
			g_string_append_printf(text, "-%d", cpus->cpu[last]);
	}
	return g_string_free(text, false);
}
