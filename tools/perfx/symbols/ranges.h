/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Address ranges that do not overlap, where the latest wins. NULL is the empty
 * set. Sets share their nodes, so a copy is free and a change to either side
 * copies only the path to it: a fork costs the same with 50,000 mappings as with 5.
 */
#ifndef PERFX_SYMBOLS_RANGES_H
#define PERFX_SYMBOLS_RANGES_H

#include <stdint.h>

struct range {
	uint64_t start;
	uint64_t end;	 /* exclusive */
	uint64_t offset; /* of @start within @target; kept true when a range is cut */
	void *target;
};

struct ranges;

struct ranges *ranges_share(struct ranges *set);
void ranges_release(struct ranges *set);
/* An empty @range changes nothing. */
void ranges_put(struct ranges **set, struct range range);
/* NULL if no range holds @address. Valid until the set changes. */
const struct range *ranges_find(const struct ranges *set, uint64_t address);

#endif
