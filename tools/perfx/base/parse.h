/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Parses values as people type them. Blanks around a value, and before its unit, do not matter.
 * Each function returns false for a bad value, with an error that quotes the text.
 */
#ifndef PERFX_BASE_PARSE_H
#define PERFX_BASE_PARSE_H

#include <stdint.h>

#include "base/error.h"

/* "4000", "0x1f", "4,000", "4k", "1.5M", "1e6": k, M and G are powers of 1000. */
bool parse_count(const char *text, uint64_t *count, GError **error);
/* "4096", "64K", "1.5MB", "2GiB", "100B": K, M, G and T are powers of 1024. */
bool parse_size(const char *text, uint64_t *bytes, GError **error);
/* "2s", "0.5", "100ms", "5m", "1h", "1d". A bare number counts units of @unit_ns. */
bool parse_duration(const char *text, uint64_t unit_ns, uint64_t *ns, GError **error);
/* "1%" and "1" both give 1.0; "0.5" gives 0.5. Never negative. */
bool parse_percent(const char *text, double *percent, GError **error);

#endif
