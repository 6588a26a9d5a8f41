// SPDX-License-Identifier: GPL-2.0
#include "analysis/printed.h"

#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/parse.h"

/* Not the 99 of "p99". Group 1 is the number, and group 2 its unit of time. */
#define NUMBER                                                              \
	"(?<![\\w.])(-?(?:[1-9]\\d{0,2}(?:,\\d{3})+(?![\\d,])(?:\\.\\d+)?|" \
	"(?:\\d+(?:\\.\\d+)?|\\.\\d+)(?:[eE][-+]?\\d+)?))(?: ?(ns|us|µs|ms|s)\\b)?"
#define COLOUR "\033\\[[0-9;]*[A-Za-z]"

struct printed {
	GRegex *number, *colour, *pattern;
	/* Of the first number. */
	bool seen;
	char *unit;
	double unit_ns;
};

struct found {
	double value;
	char unit[4];
	int start, end;
};

struct printed *printed_new(const char *pattern, GError **error)
{
	g_autoptr(printed_t) printed = g_new0(struct printed, 1);
	g_autoptr(GError) slip = NULL;

	printed->number = g_regex_new(NUMBER, G_REGEX_RAW, 0, NULL);
	printed->colour = g_regex_new(COLOUR, G_REGEX_RAW, 0, NULL);
	if (pattern)
		printed->pattern = g_regex_new(pattern, G_REGEX_RAW, 0, &slip);
	if (!slip)
		return g_steal_pointer(&printed);
	fail(error, EINVAL, "%s", slip->message);
	return NULL;
}

static GArray *numbers_in(const struct printed *printed, const char *line)
{
	GArray *all = g_array_new(false, false, sizeof(struct found));
	g_autoptr(GMatchInfo) match = NULL;

	for (g_regex_match(printed->number, line, 0, &match); g_match_info_matches(match);
	     g_match_info_next(match, NULL)) {
		g_autofree char *text = g_match_info_fetch(match, 1);
		g_autofree char *unit = g_match_info_fetch(match, 2);
		g_autoptr(GString) digits = g_string_new(text);
		struct found found = { 0 };

		g_string_replace(digits, ",", "", 0);
		found.value = g_ascii_strtod(digits->str, NULL);
		g_strlcpy(found.unit, unit ? unit : "", sizeof(found.unit));
		g_match_info_fetch_pos(match, 0, &found.start, &found.end);
		if (isfinite(found.value))
			g_array_append_val(all, found);
	}
	return all;
}

static double unit_ns(const char *unit)
{
	g_autofree char *one = g_strconcat("1", unit, NULL);
	uint64_t ns = 1;

	parse_duration(one, 1, &ns, NULL);
	return (double)ns;
}

static bool keep(struct printed *printed, const struct found *found, GArray *numbers,
		 GError **error)
{
	double value = found->value;

	if (!printed->seen && *found->unit) {
		printed->unit = g_strdup(found->unit);
		printed->unit_ns = unit_ns(found->unit);
	}
	printed->seen = true;
	if (!printed->unit != !*found->unit)
		return fail(
			error, EINVAL,
			"the command prints both times and plain numbers; choose with --metric=PATTERN");
	if (numbers->len == PRINTED_NUMBERS_MAX)
		return fail(error, E2BIG, "the command has printed more than %d numbers",
			    PRINTED_NUMBERS_MAX);
	if (printed->unit && strcmp(found->unit, printed->unit) != 0)
		value *= unit_ns(found->unit) / printed->unit_ns;
	g_array_append_val(numbers, value);
	return true;
}

static bool holds_only_numbers(const char *line, const GArray *all)
{
	int at = 0;

	for (unsigned int i = 0; i < all->len; i++) {
		const struct found *found = &g_array_index(all, struct found, i);

		if (at + (int)strspn(line + at, " \t,;[]") < found->start)
			return false;
		at = found->end;
	}
	return true;
}

static bool keep_matches(struct printed *printed, const char *line, const GArray *all,
			 GArray *numbers, GError **error)
{
	unsigned int next = 0, kept = UINT_MAX;
	bool grouped = g_regex_get_capture_count(printed->pattern) > 0;
	g_autoptr(GMatchInfo) match = NULL;

	for (g_regex_match(printed->pattern, line, 0, &match); g_match_info_matches(match);
	     g_match_info_next(match, NULL)) {
		int start = -1, end = -1;

		if (!g_match_info_fetch_pos(match, grouped, &start, &end) || start < 0)
			continue;
		while (next + 1 < all->len && g_array_index(all, struct found, next).end <= start)
			next++;
		if (next == kept)
			continue;
		if (!keep(printed, &g_array_index(all, struct found, next), numbers, error))
			return false;
		kept = next;
	}
	return true;
}

static bool read_line(struct printed *printed, const char *raw, GArray *numbers, GError **error)
{
	g_autofree char *line = g_regex_replace_literal(printed->colour, raw, -1, 0, "", 0, NULL);
	g_autoptr(GArray) all = numbers_in(printed, line);

	if (!all->len)
		return true;
	if (printed->pattern)
		return keep_matches(printed, line, all, numbers, error);
	for (unsigned int i = holds_only_numbers(line, all) ? 0 : all->len - 1; i < all->len; i++) {
		if (!keep(printed, &g_array_index(all, struct found, i), numbers, error))
			return false;
	}
	return true;
}

bool printed_read(struct printed *printed, FILE *stream, GArray *numbers, GError **error)
{
	unsigned int before = numbers->len;
	bool going = true;
	char *line = NULL;
	size_t room = 0;

	while (going && getline(&line, &room, stream) > 0)
		going = read_line(printed, g_strchomp(line), numbers, error);
	free(line);
	if (going && numbers->len == before)
		return fail(error, ENODATA,
			    "the command printed no number%s on its standard output",
			    printed->pattern ? " in a line that matches" : "");
	return going;
}

const char *printed_unit(const struct printed *printed)
{
	return printed->unit;
}

void printed_free(struct printed *printed)
{
	if (!printed)
		return;
	g_regex_unref(printed->number);
	g_regex_unref(printed->colour);
	g_clear_pointer(&printed->pattern, g_regex_unref);
	g_free(printed->unit);
	g_free(printed);
}
