// SPDX-License-Identifier: GPL-2.0
#include "render/csv.h"

#include <string.h>

bool csv_is_separator(const char *separator)
{
	return separator && strlen(separator) == 1 && strchr(",;\t", *separator);
}

static bool starts_formula(const char *cell)
{
	cell += strspn(cell, " ");
	return *cell && strchr("=+-@", *cell);
}

/* A command named 007 or 1e5 would turn into 7 or 100000. */
static bool is_number(const char *cell)
{
	char *end;

	g_ascii_strtod(cell, &end);
	return end != cell && !*end && !cell[strspn(cell, "0123456789.eE+-")];
}

void csv_append_name(GString *line, const char *name, const char *separator)
{
	g_autoptr(GString) cell = g_string_new(starts_formula(name) || is_number(name) ? "'" : "");

	g_string_append(cell, name);
	if (g_string_replace(cell, "\"", "\"\"", 0) || strstr(name, separator))
		g_string_append_printf(line, "\"%s\"", cell->str);
	else
		g_string_append(line, cell->str);
}

void csv_keep_as_text(GString *line, const char *separator)
{
	g_autofree char *text = g_strdup(line->str);

	g_string_truncate(line, 0);
	for (const char *at = text; *at; at++) {
		bool starts_cell = at == text || at[-1] == *separator || at[-1] == '\n';

		if (starts_cell && (starts_formula(at) || at[strspn(at, " ")] == '"'))
			g_string_append_c(line, '\'');
		g_string_append_c(line, *at);
	}
}
