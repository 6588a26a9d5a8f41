/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The cost, the losses and the throttling over time, in a fixed number of equal slots. When the run
 * outgrows them, pairs of slots are merged, so a long run takes no more memory than a short one.
 */
#ifndef PERFX_LEDGER_TIMELINE_H
#define PERFX_LEDGER_TIMELINE_H

#include "ledger/cost.h"

struct timeline;

/* The first slot starts at @begin. Slots start as long as @slot_ns, within an interval's limits. */
struct timeline *timeline_new(uint64_t begin, uint64_t slot_ns);
void timeline_free(struct timeline *timeline);

/* Spreads the cost of @tally evenly over the time from @begin to @end. */
void timeline_add(struct timeline *timeline, const struct cost_model *model, int cpu,
		  const struct tally *tally, uint64_t begin, uint64_t end);
/* Adds @count to SERIES_LOST or SERIES_THROTTLES. */
void timeline_mark(struct timeline *timeline, int cpu, enum bill_series series, uint64_t time,
		   double count);
/* Makes the slots reach @time. */
void timeline_extend(struct timeline *timeline, uint64_t time);

/* Fills in @bill->timeline. @tallies has each CPU's struct tally, as ledger/per_cpu.h keeps it. */
void timeline_fill(const struct timeline *timeline, const struct cost_model *model,
		   const GPtrArray *tallies, struct bill *bill);
/* Adds the timeline of one finished bill to that of another. */
void timeline_add_bill(struct bill_timeline *sum, const struct bill_timeline *next);

#endif
