/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Puts records in time order. A recorder drains one ring after another, so a file is a series of
 * rounds, each made of sorted runs. Nothing after a round's end is older than the newest record of
 * the round before; so at each end, everything up to that time can go.
 *
 * If rounds are missing or huge, the older half goes whenever a memory limit is reached.
 */
#ifndef PERFX_PERFDATA_ORDER_H
#define PERFX_PERFDATA_ORDER_H

#include "perfdata/recording.h"

struct order;

struct queued_record {
	struct order_block *block;
	const struct recorded_event *event;
	uint64_t offset;
	/* The rest of the record follows. */
	struct perf_event_header header;
};

struct order *order_new(void);
void order_free(struct order *order);
void order_set_limit(struct order *order, size_t bytes);

/* These three may be called only after order_pop() has given NULL. */

/* Copies @record, which need not be aligned, for the caller to label. */
struct queued_record *order_push(struct order *order, const void *record, size_t size,
				 uint64_t time);
void order_end_round(struct order *order);
void order_end_all(struct order *order);

/* The oldest record, if it can go; valid until the next call. Equal times keep their order. */
const struct queued_record *order_pop(struct order *order);

/* Records that came after the memory limit had forced newer ones out. */
uint64_t order_late_records(const struct order *order);

#endif
