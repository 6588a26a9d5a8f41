/* SPDX-License-Identifier: GPL-2.0 */
/* The profile as the data that page/stacks.js reads. */
#ifndef PERFX_RENDER_FLAME_H
#define PERFX_RENDER_FLAME_H

#include "analysis/profile.h"

/* Both are packed as html_data_pack() does, and are the caller's to free. */
struct flame_data {
	/*
	 * The stacks and their weights. The lightest frames are merged until the rest fit, and then
	 * the heaviest rows of the whole profile are added, since the stacks no longer give them.
	 */
	char *stacks;
	/* The samples by slot, CPU and stack. If they do not all fit, a random part of them. */
	char *samples;
};

/* @profile must have been read with stacks and a log, which this may shrink. */
struct flame_data flame_data(const struct profile *profile, const struct bill_timeline *timeline);

#endif
