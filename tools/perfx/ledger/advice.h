/* SPDX-License-Identifier: GPL-2.0 */
/* What to change to lower the cost, and what the cost would then be. */
#ifndef PERFX_LEDGER_ADVICE_H
#define PERFX_LEDGER_ADVICE_H

#include "ledger/bill.h"
#include "ledger/run.h"
#include "ledger/tally.h"

/* Fills in @bill->advice from the rest of @bill. @sum is the tally of all CPUs. */
void advice_fill(const struct run *run, const struct tally *sum, struct bill *bill);

#endif
