/* SPDX-License-Identifier: GPL-2.0 */
/* Aligned columns, indented by two. Cells are made safe for a terminal, and never cut. */
#ifndef PERFX_RENDER_TABLE_H
#define PERFX_RENDER_TABLE_H

#include <glib.h>
#include <stdbool.h>
#include <stdio.h>

typedef struct table table_t;

/*
 * One heading per column, then NULL. A leading '>' aligns the column to the
 * right. If all headings are otherwise empty, no heading line is printed.
 */
struct table *table_new(const char *heading, ...) G_GNUC_NULL_TERMINATED;
/* Adds a column, before the first row. */
void table_column(struct table *table, const char *heading);
/* Starts a row with these cells, which are copied; NULL ends them. */
void table_row(struct table *table, ...) G_GNUC_NULL_TERMINATED;
/* Fills the next cell of the last row. */
void table_cell(struct table *table, const char *format, ...) G_GNUC_PRINTF(2, 3);
void table_print(struct table *table, FILE *out);
/* These read a table back, to lay it out in another way. Row 0 has the headings. */
size_t table_nr_rows(const struct table *table);
size_t table_nr_columns(const struct table *table);
const char *table_text(const struct table *table, size_t row, size_t column);
bool table_aligns_right(const struct table *table, size_t column);
void table_free(struct table *table);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(table_t, table_free)

#endif
