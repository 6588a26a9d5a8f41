// SPDX-License-Identifier: GPL-2.0
#include "render/table.h"

#include <libsmartcols.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

#include "base/text.h"

struct table {
	struct libscols_table *columns;
	struct libscols_line *row;
	size_t next_cell;
};

void table_column(struct table *table, const char *heading)
{
	bool right = *heading == '>';
	g_autofree char *safe = text_safe(heading + right);

	scols_table_new_column(table->columns, safe, 0, right ? SCOLS_FL_RIGHT : 0);
	if (*safe)
		scols_table_enable_noheadings(table->columns, false);
}

struct table *table_new(const char *heading, ...)
{
	struct table *table = g_new0(struct table, 1);
	va_list args;

	table->columns = scols_new_table();
	scols_table_set_termforce(table->columns, SCOLS_TERMFORCE_NEVER);
	scols_table_set_column_separator(table->columns, "  ");
	scols_table_enable_noencoding(table->columns, true);
	scols_table_enable_noheadings(table->columns, true);
	va_start(args, heading);
	for (; heading; heading = va_arg(args, const char *))
		table_column(table, heading);
	va_end(args);
	return table;
}

static void add_cell(struct table *table, const char *text)
{
	g_autofree char *safe = text_safe(text);

	scols_line_set_data(table->row, table->next_cell++, safe);
}

void table_row(struct table *table, ...)
{
	va_list args;

	table->row = scols_table_new_line(table->columns, NULL);
	table->next_cell = 0;
	va_start(args, table);
	for (const char *text; (text = va_arg(args, const char *));)
		add_cell(table, text);
	va_end(args);
}

void table_cell(struct table *table, const char *format, ...)
{
	g_autofree char *text = NULL;
	va_list args;

	va_start(args, format);
	text = g_strdup_vprintf(format, args);
	va_end(args);
	add_cell(table, text);
}

void table_print(struct table *table, FILE *out)
{
	char *text = NULL;

	if (!table->row || scols_print_table_to_string(table->columns, &text))
		return;
	for (char *rest = text, *line; (line = strsep(&rest, "\n"));)
		fprintf(out, "%s%s\n", *g_strchomp(line) ? "  " : "", line);
	free(text);
}

size_t table_nr_rows(const struct table *table)
{
	return 1 + scols_table_get_nlines(table->columns);
}

size_t table_nr_columns(const struct table *table)
{
	return scols_table_get_ncols(table->columns);
}

const char *table_text(const struct table *table, size_t row, size_t column)
{
	const struct libscols_cell *cell =
		row ? scols_line_get_cell(scols_table_get_line(table->columns, row - 1), column)
		    : scols_column_get_header(scols_table_get_column(table->columns, column));

	return scols_cell_get_data(cell) ?: "";
}

bool table_aligns_right(const struct table *table, size_t column)
{
	return scols_column_is_right(scols_table_get_column(table->columns, column));
}

void table_free(struct table *table)
{
	if (!table)
		return;
	scols_unref_table(table->columns);
	g_free(table);
}
