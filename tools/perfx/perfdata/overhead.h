/* SPDX-License-Identifier: GPL-2.0 */
/* Decodes PERF_RECORD_OVERHEAD, whether it comes from a ring, the read ioctl or a file. */
#ifndef PERFX_PERFDATA_OVERHEAD_H
#define PERFX_PERFDATA_OVERHEAD_H

#include "base/error.h"

#include <linux/perf_overhead.h>
#include <stdint.h>

/* The kinds that only a later kernel knows are summed as KIND_OTHER, so the total stays whole. */
#define KIND_OTHER PERF_OVERHEAD_KIND_MAX
#define NR_KINDS (KIND_OTHER + 1)
#define NR_BUCKETS PERF_OVERHEAD_BUCKETS

/* One listener's running totals on one CPU, or on all (-1). See the UAPI header. */
struct overhead_totals {
	uint64_t id;
	uint64_t time;
	uint64_t time_enabled;
	uint64_t kinds;
	int cpu;
	struct perf_overhead_entry entries[NR_KINDS];
	uint64_t buckets[NR_BUCKETS];
};

/* Returns "nmi", "mux" and so on, or "other". */
const char *overhead_kind_name(unsigned int kind);

/*
 * @record starts at its perf_event_header, and need not be aligned. It is not trusted: if it is
 * malformed, this returns false with an error.
 */
bool overhead_decode(const void *record, size_t size, struct overhead_totals *totals,
		     GError **error);

/* Subtracts @earlier from @totals, which leaves what has happened since. */
void overhead_subtract(struct overhead_totals *totals, const struct overhead_totals *earlier);
/* Returns the time of all kinds together. */
uint64_t overhead_time(const struct overhead_totals *totals);

#endif
