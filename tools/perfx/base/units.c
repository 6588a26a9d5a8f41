// SPDX-License-Identifier: GPL-2.0
#include "base/units.h"

#include <glib.h>
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

static const struct figure unknown = { "unknown" };

static struct figure group_thousands(const char *plain)
{
	struct figure figure = { "" };
	size_t length = 0, digits;

	if (*plain == '-')
		figure.text[length++] = *plain++;
	for (digits = strspn(plain, "0123456789"); digits; digits--) {
		figure.text[length++] = *plain++;
		if (digits > 1 && digits % 3 == 1)
			figure.text[length++] = ',';
	}
	g_strlcat(figure.text, plain, sizeof(figure.text));
	return figure;
}

static struct figure with_suffix(struct figure figure, const char *suffix)
{
	g_strlcat(figure.text, suffix, sizeof(figure.text));
	return figure;
}

struct figure format_count(uint64_t count)
{
	char plain[24];

	snprintf(plain, sizeof(plain), "%" PRIu64, count);
	return group_thousands(plain);
}

struct figure format_decimal(double value, int decimals)
{
	char plain[sizeof(unknown.text)];

	if (!isfinite(value))
		return unknown;
	if (fabs(value) >= 1e20)
		snprintf(plain, sizeof(plain), "%.3g", value);
	else
		snprintf(plain, sizeof(plain), "%.*f", decimals, value);
	return group_thousands(plain);
}

/* The smallest unit has no fractions; @units ends with NULL. */
static struct figure three_digits(double value, double step, const char *const *units)
{
	const char *const *unit = units;
	int decimals = 0;

	if (!isfinite(value))
		return unknown;
	for (; fabs(value) >= 999.5 && unit[1]; unit++)
		value /= step;
	if (unit != units && fabs(value) < 99.95)
		decimals = fabs(value) < 9.995 ? 2 : 1;
	return with_suffix(format_decimal(value, decimals), *unit);
}

struct figure format_duration(double ns)
{
	static const char *const units[] = { " ns", " us", " ms", " s", NULL };

	return three_digits(ns, 1000, units);
}

struct figure format_size(double bytes)
{
	static const char *const units[] = { " B", " KiB", " MiB", " GiB", " TiB", NULL };

	return three_digits(bytes, 1024, units);
}

struct figure format_percent(double percent)
{
	if (!isfinite(percent))
		return unknown;
	if (percent > 0 && percent < 0.005)
		return (struct figure){ "<0.01%" };
	return with_suffix(format_decimal(percent, 2), "%");
}
