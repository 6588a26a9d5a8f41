/* SPDX-License-Identifier: GPL-2.0 */
/* Those of a run's counters that listen. */
#ifndef PERFX_METER_LISTENERS_H
#define PERFX_METER_LISTENERS_H

#include "counters/counters.h"

struct listeners {
	/* struct counter *, of the run's first @nr_seen. */
	GPtrArray *all;
	guint nr_seen;
	uint64_t interval_ns;
	/* Their records as last read, one after another. */
	GByteArray *totals;
};

/* An @interval_ns of 0 leaves the kernel's default. */
void listeners_init(struct listeners *listeners, uint64_t interval_ns);
void listeners_clear(struct listeners *listeners);
/* Before another run's counters are adopted. */
void listeners_forget(struct listeners *listeners);
/* Takes up those that are new, as for a CPU that has come back, and sets their interval. */
void listeners_adopt(struct listeners *listeners, const struct counters *counters);
/* Adopts, and fills @totals with a record for each listener and CPU. */
void listeners_read(struct listeners *listeners, const struct counters *counters);

#endif
