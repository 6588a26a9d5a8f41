/* SPDX-License-Identifier: GPL-2.0 */
/*
 * An experiment times a loop bare (without events), then with events, then bare again. Each of
 * those phases consists of several short runs of the loop.
 */
#ifndef PERFX_CALIBRATE_EXPERIMENT_H
#define PERFX_CALIBRATE_EXPERIMENT_H

#include "calibrate/loops.h"
#include "events/event.h"

#define EXPERIMENT_MAX_RUNS 16

/* For each run of a phase, the mean time of one step, or for LOOP_SPIN of one sample. */
struct timings {
	size_t count;
	double value_ns[EXPERIMENT_MAX_RUNS];
};

struct experiment {
	struct loop loop;
	/*
	 * The events to open on the loop's thread. If the first one writes records, it gets a ring.
	 */
	GPtrArray *events;
	bool listen;
	/* If this is set, to listen is to attach its probes. With @idle_probes they are paused. */
	struct programs *programs;
	bool idle_probes;
	/* Add a phase with the same events but no listener, to find the cost of listening. */
	bool price_listening;
	/*
	 * Open the events on the loop's CPU instead. For LOOP_SWITCH an operation is then a
	 * switch-out or a switch-in, and serves no event.
	 */
	bool cpu_wide;
	/* The loop's children do not inherit the events. */
	bool no_inherit;
	/* The kind to measure. Without a listener, each sample or step is one operation. */
	unsigned int kind;
	/* Bare runs of the same loop that were timed earlier, or NULL to time them now. */
	const struct timings *bare;
};

/* Both add an event, and return its attr. A sampler has the fields and the clock of record's. */
struct perf_event_attr *experiment_add_counter(struct experiment *experiment, uint32_t type,
					       uint64_t config);
struct perf_event_attr *experiment_add_sampler(struct experiment *experiment, uint32_t type,
					       uint64_t config, uint64_t period);
/*
 * Adds cycles on this CPU's PMU. With a @period it samples, as precisely as record does by default:
 * by PEBS or IBS where there is one.
 */
struct perf_event_attr *experiment_add_cycles(struct experiment *experiment, uint64_t period);

#endif
