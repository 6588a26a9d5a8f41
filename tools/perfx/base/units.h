/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Formats numbers for people. The result lives until the end of the statement:
 *
 *	printf("%s\n", format_duration(ns).text);
 *
 * NAN gives "unknown".
 */
#ifndef PERFX_BASE_UNITS_H
#define PERFX_BASE_UNITS_H

#include <stdint.h>

struct figure {
	char text[40];
};

/* "40,012" */
struct figure format_count(uint64_t count);
/* "1,234.50" */
struct figure format_decimal(double value, int decimals);
/* Three digits: "850 ns", "2.20 us", "88.0 ms", "241 ms", "10.0 s", "3,600 s" */
struct figure format_duration(double ns);
/* Three digits, in powers of 1024 as parse_size() reads them: "512 B", "1.50 KiB", "331 MiB" */
struct figure format_size(double bytes);
/* "2.41%"; "<0.01%" for what is above zero and would round to it. */
struct figure format_percent(double percent);

static inline const char *plural(uint64_t count)
{
	return count == 1 ? "" : "s";
}

#endif
