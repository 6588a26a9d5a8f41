// SPDX-License-Identifier: GPL-2.0
/* The values of the options that choose samples. */
#include <errno.h>

#include "base/clock.h"
#include "base/parse.h"
#include "cli/input.h"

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

static bool parse_end(char *text, uint64_t *ns, bool *is_offset, GError **error)
{
	*is_offset = *g_strstrip(text) == '+';
	return !*text || parse_duration(text + *is_offset, NS_PER_S, ns, error);
}

bool option_time_range(void *value, const char *text, GError **error)
{
	g_auto(GStrv) ends = g_strsplit(text, ",", -1);
	struct time_range *range = value;

	*range = (struct time_range){ 0 };
	if (strchr(text, '%'))
		return parse_relative(text, range, error);
	if (!ends[0] || g_strv_length(ends) > 2)
		return fail(error, EINVAL,
			    "'%s' is not one span, such as 812.5,813 or +1,+2.5 or 0%%-10%%", text);
	if (!parse_end(ends[0], &range->from, &range->from_is_offset, error) ||
	    (ends[1] && !parse_end(ends[1], &range->until, &range->until_is_offset, error)))
		return false;
	if (!ends[1] || !*ends[1])
		return true;
	/* "812.5,+1" could also mean a length of one second, so neither reading is guessed. */
	if (range->from && range->from_is_offset != range->until_is_offset)
		return fail(
			error, EINVAL,
			"'%s' mixes a timestamp with an offset from the start; give both ends a '+', or neither",
			text);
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
