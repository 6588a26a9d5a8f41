/* SPDX-License-Identifier: GPL-2.0 */
/* What changed between two recordings, in the profile and in the bill, as text and as JSON. */
#ifndef PERFX_RENDER_DIFF_H
#define PERFX_RENDER_DIFF_H

#include "analysis/profile_diff.h"
#include "render/profile.h"

struct diff_report {
	/* struct diff_event, and the keys that their rows are sorted by. */
	const GArray *events;
	const struct sort_order *sort;
	const struct bill *bills[NR_SIDES];

	enum diff_method method;
	/* Leave out the rows that had no samples before. */
	bool baseline_only;
	/* Of this, only show_samples, show_period, quiet and percent_limit apply. */
	const struct profile_style *style;
};

void diff_print(FILE *out, const struct diff_report *report);
/* Adds "events" and "overhead_delta_percent" to @document. */
void diff_add_json(json_object *document, const struct diff_report *report);

#endif
