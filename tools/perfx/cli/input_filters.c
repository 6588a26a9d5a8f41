// SPDX-License-Identifier: GPL-2.0
/* The values of the options that choose samples. */
#include <errno.h>

#include "base/clock.h"
#include "base/parse.h"
#include "cli/input.h"

static bool is_blank(const char *text)
{
	return !text[strspn(text, " \t")];
}

/* "10%/2" is the second tenth. */
static bool parse_slice(const char *size, const char *ordinal, struct time_range *range,
			GError **error)
{
	uint64_t index;
	double percent;

	if (!parse_percent(size, &percent, error) || !parse_count(ordinal, &index, error))
		return false;
	range->from_percent = percent * ((double)index - 1);
	range->until_percent = percent * (double)index;
	return true;
}

static bool parse_relative(const char *text, struct time_range *range, GError **error)
{
	g_auto(GStrv) parts = g_strsplit_set(text, "/-,", -1);
	guint count = g_strv_length(parts);

	range->relative = true;
	if (count > 2 || (strchr(text, '/') && strchr(text, ',')))
		return fail(error, EINVAL, "perfx takes one span, and '%s' is several", text);
	if (count == 1 || strchr(text, '/')) {
		if (!parse_slice(parts[0], parts[1] ?: "1", range, error))
			return false;
	} else if (!parse_percent(parts[0], &range->from_percent, error) ||
		   !parse_percent(parts[1], &range->until_percent, error)) {
		return false;
	}
	if (range->from_percent < 0 || range->from_percent >= MIN(range->until_percent, 100) ||
	    range->until_percent > 100.001)
		return fail(error, EINVAL, "'%s' is not a span within 0%%-100%%", text);
	return true;
}

bool option_time_range(void *value, const char *text, GError **error)
{
	g_auto(GStrv) ends = g_strsplit(text, ",", -1);
	struct time_range *range = value;

	*range = (struct time_range){ 0 };
	if (strchr(text, '%'))
		return parse_relative(text, range, error);
	if (!ends[0] || g_strv_length(ends) > 2)
		return fail(error, EINVAL, "'%s' is not one span, such as 12.5,13 or 0%%-10%%",
			    text);
	if (!is_blank(ends[0]) && !parse_duration(ends[0], NS_PER_S, &range->from, error))
		return false;
	if (!ends[1] || is_blank(ends[1]))
		return true;
	if (!parse_duration(ends[1], NS_PER_S, &range->until, error))
		return false;
	return (range->until && range->until >= range->from) ||
	       fail(error, EINVAL, "'%s' ends before it begins", text);
}

bool option_id_set(void *value, const char *text, GError **error)
{
	g_auto(GStrv) words = g_strsplit(text, ",", -1);
	GHashTable **set = value;

	if (!*set)
		*set = g_hash_table_new_full(g_int_hash, g_int_equal, g_free, NULL);
	for (char **word = words; *word; word++) {
		uint64_t number;
		int32_t id;

		if (!parse_count(*word, &number, error))
			return false;
		if (number > INT32_MAX)
			return fail(error, ERANGE, "'%s' is too large for a task's ID", *word);
		id = (int32_t)number;
		g_hash_table_add(*set, g_memdup2(&id, sizeof(id)));
	}
	return *words || fail(error, EINVAL, "the list is empty");
}

bool option_name_set(void *value, const char *text, GError **error)
{
	g_auto(GStrv) names = g_strsplit(text, ",", -1);
	GHashTable **set = value;

	if (!*set)
		*set = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	/* A name may itself hold commas, or begin or end with a blank. */
	g_hash_table_add(*set, g_strdup(text));
	for (char **name = names; *name; name++) {
		g_hash_table_add(*set, g_strdup(*name));
		g_hash_table_add(*set, g_strdup(g_strstrip(*name)));
	}
	return *names || fail(error, EINVAL, "the list is empty");
}
