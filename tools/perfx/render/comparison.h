/* SPDX-License-Identifier: GPL-2.0 */
/* The result of perfx compare. */
#ifndef PERFX_RENDER_COMPARISON_H
#define PERFX_RENDER_COMPARISON_H

#include <stdio.h>

#include "analysis/difference.h"
#include "base/stats.h"
#include "ledger/bill.h"

struct comparison {
	size_t pairs;
	bool complete;
	/* The figures are the workload's own, in @unit (may be NULL), and not run times in ns. */
	bool printed;
	const char *unit;
	struct summary bare, profiled;
	/* Between the runs' medians and, if each run gave enough figures, their 95th percentiles.
	 */
	struct difference median, tail;
	bool has_tail;

	/* Those of the profiled run whose cost was the median. */
	const struct bill *bill;
	uint64_t samples;
	/* The names of the events. */
	GPtrArray *events;
};

void comparison_print(FILE *out, const struct comparison *comparison, bool whole_bill);
void comparison_print_json(FILE *out, const struct comparison *comparison);

#endif
