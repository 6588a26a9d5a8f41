/* SPDX-License-Identifier: GPL-2.0 */
/* Runs an experiment, and works out the cost of one operation from its timings. */
#ifndef PERFX_CALIBRATE_EXPERIMENT_RUN_H
#define PERFX_CALIBRATE_EXPERIMENT_RUN_H

#include "calibrate/experiment.h"
#include "ledger/calibration.h"

/* A figure is noisy if it is less certain than this share of the operation's whole cost. */
#define EXPERIMENT_NOISY_ABOVE 0.25

struct experiment_result {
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

/* The median, and half of its 95% interval. */
struct measurement experiment_median(const double *values, size_t count);
bool experiment_time_bare(struct experiment *experiment, struct timings *timings, GError **error);
/* @known are those of the other kinds, as far as they are known. */
bool experiment_run(struct experiment *experiment, const struct calibration *known,
		    struct experiment_result *result, GError **error);

#endif
