/* SPDX-License-Identifier: GPL-2.0 */
/* The state of a calibration in progress, and the retrying of noisy experiments. */
#ifndef PERFX_CALIBRATE_CALIBRATOR_H
#define PERFX_CALIBRATE_CALIBRATOR_H

#include "calibrate/experiment_run.h"

struct calibrator {
	struct calibration *calibration;
	/* The kernel lets this process listen, and more than one CPU is online. */
	bool listen, has_other_cpus;
	/* The BPF programs that take the place of a listener, or NULL for the series. */
	struct programs *programs;
	/* No other process is known to listen, so a phase without a listener is free of its cost.
	 */
	bool is_only_listener;
	/* No experiment is repeated after this time on CLOCK_MONOTONIC. */
	uint64_t deadline;
	/* The first error, which is reported if no experiment succeeds. */
	GError *error;
};

/* Runs @experiment, and frees its events. The costs are NAN if it cannot be run here. */
struct experiment_result calibrator_run(struct calibrator *calibrator,
					struct experiment *experiment);
/* Runs it for its whole cost alone, and so without the BPF probes, which are slow to detach. */
struct experiment_result calibrator_run_whole(struct calibrator *calibrator,
					      struct experiment *experiment);
/* Also enters the kind's unseen and listening costs. Returns an operation's whole cost. */
struct measurement calibrator_measure_kind(struct calibrator *calibrator,
					   struct experiment *experiment);
/* Returns the whole cost of one of the loop's steps while nobody listens. */
struct measurement calibrator_run_unheard(struct calibrator *calibrator,
					  struct experiment *experiment);

#endif
