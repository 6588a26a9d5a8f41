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
