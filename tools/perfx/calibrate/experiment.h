/* SPDX-License-Identifier: GPL-2.0 */
/* One experiment of a calibration: a loop is timed bare, then with events, then bare again. */
#ifndef PERFX_CALIBRATE_EXPERIMENT_H
#define PERFX_CALIBRATE_EXPERIMENT_H

#include "calibrate/loops.h"
#include "events/event.h"

#define EXPERIMENT_MAX_RUNS 16

struct timings {
	size_t count;
	double value_ns[EXPERIMENT_MAX_RUNS];
};

struct experiment {
	struct loop loop;
	/* What to open on this thread. If the first one samples, it gets a ring. */
	GPtrArray *events;
	bool listen;
	/* Open them on this CPU instead, where they follow no switch. An operation is half of one.
	 */
	bool cpu_wide;
	/* The kind whose unseen cost is sought. Without a listener, the operations are samples. */
	unsigned int kind;
	/* Bare laps of the same loop that were timed earlier, or NULL to time them now. */
	const struct timings *bare;
};

/* Both add an event to the trial. A sampler has the fields and the clock that record asks for. */
struct perf_event_attr *experiment_add_counter(struct experiment *experiment, uint32_t type,
					       uint64_t config);
struct perf_event_attr *experiment_add_sampler(struct experiment *experiment, uint32_t type,
					       uint64_t config, uint64_t period);

#endif
