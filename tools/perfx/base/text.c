// SPDX-License-Identifier: GPL-2.0
#include "base/text.h"

#include <stdbool.h>
#include <string.h>

#define GUESS_LENGTH_MAX 64

/* Returns the length of the printable character at @text, or 0. */
static size_t printable_length(const char *text)
{
	gunichar character;

	if (g_ascii_isprint(*text))
		return 1;
	character = g_utf8_get_char_validated(text, -1);
	if (!g_unichar_validate(character) || !g_unichar_isprint(character) ||
	    g_unichar_type(character) == G_UNICODE_LINE_SEPARATOR ||
	    g_unichar_type(character) == G_UNICODE_PARAGRAPH_SEPARATOR)
		return 0;
	return (size_t)(g_utf8_next_char(text) - text);
}

void text_append_safe(GString *out, const char *text)
{
	while (*text) {
		const char *end = text;

		for (size_t length; (length = printable_length(end));)
			end += length;
		g_string_append_len(out, text, end - text);
		if (*end)
			g_string_append_printf(out, "\\x%02x", (unsigned char)*end++);
		text = end;
	}
}

char *text_shell_word(const char *text)
{
	if (!*text || text[strspn(text, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_-+%,.:/=")])
		return g_shell_quote(text);
	return g_strdup(text);
}

void text_add_line(GPtrArray *lines, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	g_ptr_array_add(lines, g_strdup_vprintf(format, args));
	va_end(args);
}

char *text_safe(const char *text)
{
	GString *out = g_string_new(NULL);

	text_append_safe(out, text);
	return g_string_free(out, false);
}

static bool same_letter(char a, char b)
{
	return g_ascii_tolower(a) == g_ascii_tolower(b);
}

/* Counts insertions, deletions, replacements and swaps of neighbouring characters. */
static unsigned int edit_distance(const char *a, size_t a_length, const char *b, size_t b_length)
{
	unsigned int cost[GUESS_LENGTH_MAX + 1][GUESS_LENGTH_MAX + 1];

	for (size_t i = 0; i <= a_length; i++) {
		for (size_t j = 0; j <= b_length; j++) {
			unsigned int best;

			if (!i || !j) {
				cost[i][j] = (unsigned int)(i + j);
				continue;
			}
			best = MIN(cost[i - 1][j], cost[i][j - 1]) + 1;
			best = MIN(best, cost[i - 1][j - 1] + !same_letter(a[i - 1], b[j - 1]));
			if (i > 1 && j > 1 && same_letter(a[i - 1], b[j - 2]) &&
			    same_letter(a[i - 2], b[j - 1]))
				best = MIN(best, cost[i - 2][j - 2] + 1);
			cost[i][j] = best;
		}
	}
	return cost[a_length][b_length];
}

void guess_offer(struct guess *guess, const char *known)
{
	size_t typed_length = strlen(guess->typed), known_length = strlen(known);
	unsigned int limit = typed_length > 5 ? 2 : typed_length > 2;
	unsigned int distance;

	if (typed_length > GUESS_LENGTH_MAX || known_length > GUESS_LENGTH_MAX)
		return;
	distance = edit_distance(guess->typed, typed_length, known, known_length);
	if (distance > limit) {
		/* A prefix of a known word is a match too, but ranks after any misspelling. */
		if (typed_length < 3 || g_ascii_strncasecmp(guess->typed, known, typed_length))
			return;
		distance = limit + 1;
	}
	if (!guess->best || distance < guess->distance) {
		guess->best = known;
		guess->distance = distance;
	}
}

char *guess_hint(const struct guess *guess, const char *prefix)
{
	return guess->best ? g_strdup_printf("; did you mean '%s%s'?", prefix, guess->best)
			   : g_strdup("");
}
