/* SPDX-License-Identifier: GPL-2.0 */
/* Text that comes from users, files and other programs. */
#ifndef PERFX_BASE_TEXT_H
#define PERFX_BASE_TEXT_H

#include <glib.h>

/*
 * Appends @text so that it cannot steer a terminal: control characters (tab
 * and newline too), direction overrides and bytes that are not UTF-8 become
 * \xNN. Quick for plain ASCII.
 */
void text_append_safe(GString *out, const char *text);
/* Like text_append_safe(), but returns a new string, which the caller frees. */
char *text_safe(const char *text);

/* Returns @text as one word for a shell, quoted only if it has to be. The caller frees it. */
char *text_shell_word(const char *text);

/* Adds a newly allocated string to @lines. */
void text_add_line(GPtrArray *lines, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* Finds the known word that a mistyped one is nearest to. Start with { .typed = word }. */
struct guess {
	const char *typed;
	/* The nearest word offered so far, which is not copied; NULL while none is near. */
	const char *best;
	unsigned int distance;
};

/* Offers one known word as a candidate. */
void guess_offer(struct guess *guess, const char *known);
/* Returns "; did you mean 'PREFIXbest'?", or "" if no word was near. The caller frees it. */
char *guess_hint(const struct guess *guess, const char *prefix);

#endif
