/* SPDX-License-Identifier: GPL-2.0 */
/* One experiment of a calibration: a loop is timed bare, then with events, then bare again. */
#ifndef PERFX_CALIBRATE_TRIAL_H
#define PERFX_CALIBRATE_TRIAL_H

#include "calibrate/trial_loops.h"
#include "ledger/calibration.h"

#define TRIAL_MAX_LAPS 16
/* A figure is noisy if it is less certain than this share of the operation's whole cost. */
#define TRIAL_NOISY_ABOVE 0.25

struct laps {
	size_t count;
	double value_ns[TRIAL_MAX_LAPS];
};

struct trial {
	struct loop loop;
	/* What to open on this thread. If the first one samples, it gets a ring. */
	GPtrArray *events;
	bool listen;
	/* Open them on this CPU instead, where they follow no switch. An operation is half of one.
	 */
	bool bystanding;
	/* The kind whose unseen cost is sought. Without a listener, the operations are samples. */
	unsigned int kind;
	/* Bare laps of the same loop that were timed earlier, or NULL to time them now. */
	const struct laps *bare;
};

struct trial_result {
	/* Per operation: the slowdown, and what the kernel and the other kinds' prices leave of it.
	 */
	struct measurement whole, unseen;
	/* Per sample. */
	double chains, frames, stack_kib;
	/* Per operation, by the kernel. */
	double measured_ns;
	/* The loop itself became faster or slower meanwhile. */
	bool drifted;
};

/* Both add an event to the trial. A sampler has the fields and the clock that record asks for. */
struct perf_event_attr *trial_add_counter(struct trial *trial, uint32_t type, uint64_t config);
struct perf_event_attr *trial_add_sampler(struct trial *trial, uint32_t type, uint64_t config,
					  uint64_t period);

/* The median, and half of its 95% interval. */
struct measurement trial_middle(const double *values, size_t count);
bool trial_time_bare(struct trial *trial, struct laps *laps, GError **error);
/* @prices are those of the other kinds, as far as they are known. */
bool trial_run(struct trial *trial, const struct calibration *prices, struct trial_result *result,
	       GError **error);

#endif
