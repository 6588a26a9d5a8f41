/* SPDX-License-Identifier: GPL-2.0 */
/* One experiment of a calibration: a loop is timed bare, then with events, then bare again. */
#ifndef PERFX_CAPTURE_TRIAL_H
#define PERFX_CAPTURE_TRIAL_H

#include "capture/trial_loops.h"
#include "ledger/calibration.h"

#define TRIAL_MAX_LAPS 32

struct laps {
	size_t count;
	double value_ns[TRIAL_MAX_LAPS];
};

struct trial {
	struct loop loop;
	/* What to open on this thread. If the first one samples, it gets a ring. */
	GPtrArray *events;
	bool listen;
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
};

bool trial_time_bare(struct loop *loop, struct laps *laps, GError **error);
/* @prices are those of the other kinds, as far as they are known. */
bool trial_run(struct trial *trial, const struct calibration *prices, struct trial_result *result,
	       GError **error);

#endif
