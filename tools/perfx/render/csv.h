/* SPDX-License-Identifier: GPL-2.0 */
/* Text for spreadsheets, which take a cell that begins with =, +, - or @ for a formula. */
#ifndef PERFX_RENDER_CSV_H
#define PERFX_RENDER_CSV_H

#include <glib.h>
#include <stdbool.h>

/* Returns whether @separator is one that spreadsheets split at: a comma, a semicolon or a tab. */
bool csv_is_separator(const char *separator);
/*
 * Appends @name as one cell, quoted as RFC 4180 asks. An apostrophe goes before a name that would
 * be read as a formula or a number.
 */
void csv_append_name(GString *line, const char *name, const char *separator);
/* For a line that is not a row: puts an apostrophe before each cell that would not stay text. */
void csv_keep_as_text(GString *line, const char *separator);

#endif
