/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Adds up the bills of several recordings. Each keeps the calibration that it was made with. The
 * sum's memory does not grow with their number.
 *
 * A cost that only some of them know is the sum of what is known, and the sum is then a lower
 * bound, as their bills were. A percentage needs the denominator of every bill that has samples.
 */
#ifndef PERFX_LEDGER_BILL_SUM_H
#define PERFX_LEDGER_BILL_SUM_H

#include "ledger/bill.h"

/* Adds @next to @sum, which is any bill. Both are taken to have times on the same clock. */
void bill_add(struct bill *sum, const struct bill *next);

#endif
