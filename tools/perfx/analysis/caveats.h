/* SPDX-License-Identifier: GPL-2.0 */
/* Says how a profile misleads, and what would mend it. A healthy profile has no caveats. */
#ifndef PERFX_ANALYSIS_CAVEATS_H
#define PERFX_ANALYSIS_CAVEATS_H

#include "analysis/quality.h"
#include "ledger/bill.h"

struct caveat {
	/* A stable word for scripts: frame_pointers, stacks_cut_short, no_symbols or
	 * unsampled_time. */
	const char *topic;
	/* The index of the event. */
	unsigned int event;
	/* The share that is affected: of the stacks, the samples or the CPU time. */
	double percent;
	/* Only no_symbols has this: the object's path. */
	const char *object;
	/* A sentence that gives the share and the remedy. */
	char *text;
};

/* Returns an empty array of struct caveat. */
GArray *caveats_new(void);
/*
 * Adds the caveats of one event, after the last sample of @session. One that an earlier event has
 * already is not repeated.
 */
void caveats_add(GArray *caveats, struct session *session, const struct bill *bill,
		 unsigned int event, const struct quality *quality);
/*
 * Adds the caveats of one more recording to @all, which keeps the worst for each topic and object.
 * @events maps its events' indexes, and @name goes before each text. Either may be NULL.
 */
void caveats_keep_worst(GArray *all, const GArray *caveats, const unsigned int *events,
			const char *name);
/* Returns whether so many stacks were cut short that there is a caveat about them. */
bool has_cut_stacks(const struct quality *quality);

#endif
