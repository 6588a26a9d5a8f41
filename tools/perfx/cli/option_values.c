// SPDX-License-Identifier: GPL-2.0
/* The parsers behind the OPT_*() macros. */
#include "cli/options.h"

#include <errno.h>

#include "base/clock.h"
#include "base/cpus.h"
#include "base/parse.h"
#include "render/terminal.h"

bool option_flag(void *value, const char *text G_GNUC_UNUSED, GError **error G_GNUC_UNUSED)
{
	*(bool *)value = true;
	return true;
}

bool option_tally(void *value, const char *text G_GNUC_UNUSED, GError **error G_GNUC_UNUSED)
{
	++*(int *)value;
	return true;
}

bool option_string(void *value, const char *text, GError **error G_GNUC_UNUSED)
{
	*(const char **)value = text;
	return true;
}

bool option_count(void *value, const char *text, GError **error)
{
	return parse_count(text, value, error);
}

bool option_size(void *value, const char *text, GError **error)
{
	return parse_size(text, value, error);
}

bool option_seconds(void *value, const char *text, GError **error)
{
	return parse_duration(text, NS_PER_S, value, error);
}

bool option_milliseconds(void *value, const char *text, GError **error)
{
	return parse_duration(text, NS_PER_MS, value, error);
}

bool option_percent(void *value, const char *text, GError **error)
{
	return parse_percent(text, value, error);
}

bool option_cpus(void *value, const char *text, GError **error)
{
	struct cpus **cpus = value;

	g_free(*cpus);
	*cpus = cpus_parse(text, error);
	return *cpus && ((*cpus)->count || fail(error, EINVAL, "the list of CPUs is empty"));
}

bool option_colour(void *value G_GNUC_UNUSED, const char *text, GError **error)
{
	if (!text || g_str_equal(text, "always"))
		terminal_choose_colour(COLOUR_ALWAYS);
	else if (g_str_equal(text, "never"))
		terminal_choose_colour(COLOUR_NEVER);
	else if (g_str_equal(text, "auto"))
		terminal_choose_colour(COLOUR_AUTO);
	else
		return fail(error, EINVAL, "'%s' is not always, never or auto", text);
	return true;
}

bool option_format(void *value, const char *text, GError **error)
{
	enum output_format *format = value;

	if (!g_ascii_strcasecmp(text, "json"))
		*format = FORMAT_JSON;
	else if (!g_ascii_strcasecmp(text, "text"))
		*format = FORMAT_TEXT;
	else
		return fail(error, EINVAL, "'%s' is neither text nor json", text);
	return true;
}

bool option_source(void *value, const char *text, GError **error)
{
	for (enum overhead_source source = OVERHEAD_SERIES; source <= OVERHEAD_NONE; source++) {
		if (!g_ascii_strcasecmp(text, overhead_source_name(source))) {
			*(enum overhead_source *)value = source;
			return true;
		}
	}
	return fail(error, EINVAL, "'%s' is none of series, bpf and none", text);
}

bool option_ignore(void *value G_GNUC_UNUSED, const char *text G_GNUC_UNUSED,
		   GError **error G_GNUC_UNUSED)
{
	return true;
}
