/* SPDX-License-Identifier: GPL-2.0 */
/* Runs an experiment, and works out the cost of one operation from its timings. */
#ifndef PERFX_CALIBRATE_EXPERIMENT_RUN_H
#define PERFX_CALIBRATE_EXPERIMENT_RUN_H

#include "calibrate/experiment.h"
#include "ledger/calibration.h"

/* A figure is noisy if its spread is over this share of the operation's whole cost. */
#define EXPERIMENT_NOISY_ABOVE 0.25

struct experiment_result {
	/*
	 * @whole is how much one operation slowed the loop. @unseen is that, less the time that the
	 * kernel reported and the prices of the other kinds that occurred.
	 */
	struct measurement whole, unseen;
	/* How much less an operation costs without the listener, or NAN if that was not timed. */
	struct measurement listening;
	/* @whole, less @listening where that is known. */
	struct measurement unheard;
	/* The mean number of call chains, frames and KiB of stack in a sample. */
	double chains, frames, stack_kib;
	/* The mean time that the kernel reported for one operation. */
	double measured_ns;
	/* The bare loop's speed differed between the first phase and the last. */
	bool drifted;
};

/* Returns the median of @values. Its spread is half of its 95% confidence interval. */
struct measurement experiment_median(const double *values, size_t count);
/* Times only a bare phase, for use as another experiment's @bare. */
bool experiment_time_bare(struct experiment *experiment, struct timings *timings, GError **error);
/* Runs all the phases. @known has the prices that have been measured so far. */
bool experiment_run(struct experiment *experiment, const struct calibration *known,
		    struct experiment_result *result, GError **error);

#endif
