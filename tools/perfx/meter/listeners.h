/* SPDX-License-Identifier: GPL-2.0 */
/* Keeps track of which of a run's counters are listeners, and reads their totals. */
#ifndef PERFX_METER_LISTENERS_H
#define PERFX_METER_LISTENERS_H

#include "counters/counters.h"

struct listeners {
	/* struct counter *: the listeners among the run's first @nr_seen counters. */
	GPtrArray *all;
	guint nr_seen;
	uint64_t interval_ns;
	/* The overhead records of the last listeners_read(), one after another. */
	GByteArray *totals;
};

/* An @interval_ns of 0 leaves the kernel's default. */
void listeners_init(struct listeners *listeners, uint64_t interval_ns);
void listeners_clear(struct listeners *listeners);
/* Call this before adopting another run's counters, or after some have been closed. */
void listeners_forget(struct listeners *listeners);
/* Adds the listeners that were opened since the last call, and sets their interval. */
void listeners_adopt(struct listeners *listeners, const struct counters *counters);
/* Calls listeners_adopt(), and fills @totals with a record for each listener and CPU. */
void listeners_read(struct listeners *listeners, const struct counters *counters);
/* Returns NULL if there is none. */
const struct counter *listeners_first(const struct listeners *listeners);

#endif
