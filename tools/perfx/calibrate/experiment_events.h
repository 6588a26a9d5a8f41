/* SPDX-License-Identifier: GPL-2.0 */
/* Opens an experiment's events, and finds their samples among the gaps that the loop saw. */
#ifndef PERFX_CALIBRATE_EXPERIMENT_EVENTS_H
#define PERFX_CALIBRATE_EXPERIMENT_EVENTS_H

#include "calibrate/experiment.h"
#include "counters/ring.h"
#include "meter/usage.h"

/* An experiment's open events. @usage counts the samples that were found in gaps. */
struct experiment_events {
	struct target target;
	struct counters *counters;
	const struct counter *first;
	void *mapping;
	size_t mapping_size;
	struct ring ring;
	struct cpu_usage usage;
};

/* Opens and enables the events. @opened must be all zeroes, and be closed even if this fails. */
bool experiment_events_open(const struct experiment *experiment, struct experiment_events *opened,
			    GError **error);
void experiment_events_close(struct experiment_events *opened);
/*
 * Empties the ring. Returns the mean length of those gaps in @timing that hold a sample's time
 * stamp, or NAN if there are none. The other gaps are interruptions that have nothing to do with
 * perf.
 */
double experiment_events_drain(struct experiment_events *opened, const struct loop_timing *timing);
/* Empties the ring likewise, but gives the length of each such gap. Returns their number. */
size_t experiment_events_sampled_gaps(struct experiment_events *opened,
				      const struct loop_timing *timing,
				      double gaps_ns[LOOP_MAX_GAPS]);

#endif
