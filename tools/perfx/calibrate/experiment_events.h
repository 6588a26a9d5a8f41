/* SPDX-License-Identifier: GPL-2.0 */
#ifndef PERFX_CALIBRATE_EXPERIMENT_EVENTS_H
#define PERFX_CALIBRATE_EXPERIMENT_EVENTS_H

#include "calibrate/experiment.h"
#include "counters/ring.h"
#include "meter/usage.h"

/* The events of a trial, while they are open. */
struct experiment_events {
	struct target target;
	struct counters *counters;
	const struct counter *first;
	void *mapping;
	size_t mapping_size;
	struct ring ring;
	struct cpu_usage usage;
};

/* @opened starts as zeroes, and has to be closed even if this fails. */
bool experiment_events_open(const struct experiment *experiment, struct experiment_events *opened,
			    GError **error);
void experiment_events_close(struct experiment_events *opened);
/*
 * Empties the ring. A machine has many interruptions of its own; those that are samples can be told
 * by the samples' times. Returns how long they are on average, or NAN if there are none.
 */
double experiment_events_drain(struct experiment_events *opened, const struct loop_timing *timing);

#endif
