/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The cost over time, in a fixed number of equal slots. Whenever the run outgrows them, pairs of
 * slots are merged, so a long run takes no more memory than a short one.
 */
#ifndef PERFX_LEDGER_TIMELINE_H
#define PERFX_LEDGER_TIMELINE_H

#include "ledger/cost.h"

struct timeline;

/* The first slot starts at @begin. @interval_ns is the listeners', or 0 for the default. */
struct timeline *timeline_new(uint64_t begin, uint64_t interval_ns);
void timeline_free(struct timeline *timeline);

/* Spreads the cost of @tally evenly over the time from @begin to @end. */
void timeline_add(struct timeline *timeline, const struct cost_model *model, int cpu,
		  const struct tally *tally, uint64_t begin, uint64_t end);
/* Fills in @bill->timeline. @bill's cost and CPUs must be there. */
void timeline_fill(const struct timeline *timeline, const struct cost_model *model,
		   struct bill *bill);

#endif
