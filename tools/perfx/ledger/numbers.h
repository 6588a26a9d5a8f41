/* SPDX-License-Identifier: GPL-2.0 */
/* Arithmetic on figures that may be unknown, which the ledger writes as NAN. */
#ifndef PERFX_LEDGER_NUMBERS_H
#define PERFX_LEDGER_NUMBERS_H

#include <math.h>

static inline double or_zero(double value)
{
	return isnan(value) ? 0 : value;
}

/* Returns @part / @whole, or 0 if @whole is zero or unknown. */
static inline double fraction(double part, double whole)
{
	return whole > 0 ? part / whole : 0;
}

#endif
