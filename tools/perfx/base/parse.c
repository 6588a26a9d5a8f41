// SPDX-License-Identifier: GPL-2.0
#include "base/parse.h"

#include <errno.h>
#include <math.h>
#include <string.h>

#include "base/clock.h"

#define DIGITS "0123456789"

struct unit {
	const char *name;
	uint64_t factor;
};

struct number {
	/* The digits without separators. A hexadecimal number keeps its 0x. */
	char digits[64];
	bool hex;
	char unit[16];
};

/* A comma or underscore is a separator only where it groups thousands, so 0,5 is not 5. */
static bool is_separator(const char *start, const char *at)
{
	return (*at == ',' || *at == '_') && at > start && *start != '0' &&
	       strspn(start, DIGITS) <= 3 && strspn(at + 1, DIGITS) == 3;
}

static size_t fraction_and_exponent_length(const char *text)
{
	size_t length = *text == '.' ? 1 + strspn(text + 1, DIGITS) : 0;

	if (g_ascii_tolower(text[length]) == 'e') {
		size_t sign = text[length + 1] == '-' || text[length + 1] == '+';
		size_t digits = strspn(text + length + 1 + sign, DIGITS);

		if (digits)
			length += 1 + sign + digits;
	}
	return length;
}

static bool split_number(const char *text, struct number *number)
{
	g_autofree char *copy = g_strstrip(g_strdup(text));
	g_autoptr(GString) digits = g_string_new(NULL);
	const char *start = copy + (*copy == '+');
	const char *at = start;

	number->hex = !g_ascii_strncasecmp(at, "0x", 2) && g_ascii_isxdigit(at[2]);
	if (number->hex) {
		at += 2 + strspn(at + 2, DIGITS "abcdefABCDEF");
		g_string_append_len(digits, start, at - start);
	} else {
		size_t tail;

		if (!g_ascii_isdigit(at[*at == '.']))
			return false;
		for (; g_ascii_isdigit(*at) || is_separator(start, at); at++) {
			if (g_ascii_isdigit(*at))
				g_string_append_c(digits, *at);
		}
		tail = fraction_and_exponent_length(at);
		g_string_append_len(digits, at, (gssize)tail);
		at += tail;
	}
	at += strspn(at, " \t");
	return g_strlcpy(number->digits, digits->str, sizeof(number->digits)) <
		       sizeof(number->digits) &&
	       g_strlcpy(number->unit, at, sizeof(number->unit)) < sizeof(number->unit);
}

/* Whole numbers avoid floating point, which holds only 53 bits. */
static bool multiply(const struct number *number, uint64_t factor, uint64_t *value, bool *whole)
{
	double product;

	*whole = true;
	if (number->hex || !number->digits[strspn(number->digits, DIGITS)]) {
		guint64 integer;

		return g_ascii_string_to_unsigned(number->digits + (number->hex ? 2 : 0),
						  number->hex ? 16 : 10, 0, UINT64_MAX, &integer,
						  NULL) &&
		       !__builtin_mul_overflow(integer, factor, value);
	}
	product = g_ascii_strtod(number->digits, NULL) * (double)factor;
	if (product >= 0x1p64)
		return false;
	*value = (uint64_t)round(product);
	*whole = fabs(product - round(product)) <= product * 1e-12;
	return true;
}

struct quantity {
	/* This completes the message "'x' is not ...". */
	const char *description;
	const struct unit *units;
	uint64_t bare_factor;
	bool rounds;
};

/* Much of the world writes a thousand as 1.000. Only seconds often have three decimals. */
static bool may_group_thousands(const struct number *number)
{
	const char *point = number->digits + strspn(number->digits, DIGITS);

	return !*number->unit && *point == '.' && point > number->digits &&
	       point - number->digits <= 3 && *number->digits != '0' && strlen(point) == 4 &&
	       strspn(point + 1, DIGITS) == 3;
}

static bool parse_quantity(const char *text, const struct quantity *quantity, uint64_t *result,
			   GError **error)
{
	struct number number;
	uint64_t factor = 0, value;
	bool whole;

	if (split_number(text, &number)) {
		if (quantity->bare_factor != NS_PER_S && may_group_thousands(&number))
			return fail(
				error, EINVAL,
				"'%s' is ambiguous, as the point may group thousands; write the digits alone",
				text);
		if (!*number.unit)
			factor = quantity->bare_factor;
		for (const struct unit *unit = quantity->units; unit->name; unit++) {
			if (!g_ascii_strcasecmp(number.unit, unit->name))
				factor = unit->factor;
		}
	}
	if (factor && !multiply(&number, factor, &value, &whole))
		return fail(error, ERANGE, "'%s' is too large", text);
	/* Zero often means "no limit", so nothing may round to it. */
	if (!factor || (!whole && (!quantity->rounds || !value)))
		return fail(error, EINVAL, "'%s' is not %s", text, quantity->description);
	*result = value;
	return true;
}

bool parse_count(const char *text, uint64_t *count, GError **error)
{
	static const struct unit units[] = {
		{ "k", 1000 }, { "M", 1000000 }, { "G", 1000000000 }, { NULL, 0 }
	};
	static const struct quantity quantity = { "a whole number, such as 4000 or 4k", units, 1,
						  false };

	return parse_quantity(text, &quantity, count, error);
}

#define BINARY_UNIT(letter, shift)                                                  \
	{ letter, UINT64_C(1) << (shift) }, { letter "B", UINT64_C(1) << (shift) }, \
	{                                                                           \
		letter "iB", UINT64_C(1) << (shift)                                 \
	}

bool parse_size(const char *text, uint64_t *bytes, GError **error)
{
	static const struct unit units[] = {
		{ "B", 1 },	      BINARY_UNIT("K", 10), BINARY_UNIT("M", 20),
		BINARY_UNIT("G", 30), BINARY_UNIT("T", 40), { NULL, 0 },
	};
	static const struct quantity quantity = { "a size, such as 4096, 64K or 1.5G", units, 1,
						  true };

	return parse_quantity(text, &quantity, bytes, error);
}

bool parse_duration(const char *text, uint64_t unit_ns, uint64_t *ns, GError **error)
{
	static const struct unit units[] = {
		{ "ns", 1 },
		{ "us", NS_PER_US },
		{ "µs", NS_PER_US },
		{ "ms", NS_PER_MS },
		{ "msec", NS_PER_MS },
		{ "s", NS_PER_S },
		{ "sec", NS_PER_S },
		{ "m", 60 * NS_PER_S },
		{ "min", 60 * NS_PER_S },
		{ "h", 3600 * NS_PER_S },
		{ "d", 86400 * NS_PER_S },
		{ NULL, 0 },
	};
	const struct quantity quantity = { "a time, such as 100ms, 2s or 5m", units, unit_ns,
					   true };
	uint64_t value = 0;

	if (!parse_quantity(text, &quantity, &value, error))
		return false;
	/* Leaves room to add a few durations to a clock. */
	if (value > UINT64_MAX / 8)
		return fail(error, ERANGE, "'%s' is too large", text);
	*ns = value;
	return true;
}

bool parse_percent(const char *text, double *percent, GError **error)
{
	struct number number;
	double value;

	if (!split_number(text, &number) || number.hex ||
	    (*number.unit && strcmp(number.unit, "%") != 0))
		return fail(error, EINVAL, "'%s' is not a percentage, such as 1%% or 0.5", text);
	value = g_ascii_strtod(number.digits, NULL);
	if (!isfinite(value))
		return fail(error, ERANGE, "'%s' is too large", text);
	*percent = value;
	return true;
}
