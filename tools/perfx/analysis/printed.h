/* SPDX-License-Identifier: GPL-2.0 */
/* Picks the numbers to compare out of what a workload has printed. */
#ifndef PERFX_ANALYSIS_PRINTED_H
#define PERFX_ANALYSIS_PRINTED_H

#include <stdio.h>

#include "base/error.h"

#define PRINTED_NUMBERS_MAX 20000000

typedef struct printed printed_t;

/*
 * Without a @pattern (a regular expression), a line gives its last number, or
 * all of them if it holds nothing else. With one, each match gives the number
 * in its first group, or else the first from there on, or else the last before it.
 */
struct printed *printed_new(const char *pattern, GError **error);
/* Appends the numbers in @stream to @numbers, an array of double. Fails if there are none. */
bool printed_read(struct printed *printed, FILE *stream, GArray *numbers, GError **error);
/* If the numbers are times: the unit of the first, which the rest are converted to. Else NULL. */
const char *printed_unit(const struct printed *printed);
void printed_free(struct printed *printed);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(printed_t, printed_free)

#endif
