/* SPDX-License-Identifier: GPL-2.0 */
/* One screen of perfx top: what it is costing, above the latest profile. */
#ifndef PERFX_RENDER_TOP_H
#define PERFX_RENDER_TOP_H

#include "analysis/live_profile.h"
#include "render/profile.h"

struct top_screen {
	/* What is being watched, as "all CPUs". */
	const char *target;
	struct live_window window;
	/* The bill since the start; and --budget, or 0. */
	const struct bill *bill;
	double budget_percent;
	/* The latest message for the user, or NULL. */
	const char *note;
	struct profile_style style;
};

/* Returns the screen's text, which the caller frees. It has rows to fill @height lines, if not 0.
 */
char *top_format(const struct top_screen *screen, unsigned int height);

#endif
