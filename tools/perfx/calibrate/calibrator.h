/* SPDX-License-Identifier: GPL-2.0 */
/* One calibration, as it goes. perfx-calibrate(1) describes the method. */
#ifndef PERFX_CALIBRATE_CALIBRATOR_H
#define PERFX_CALIBRATE_CALIBRATOR_H

#include "calibrate/experiment_run.h"

struct calibrator {
	struct calibration *calibration;
	bool listen, has_other_cpus;
	uint64_t deadline;
	/* Timed before any event has turned the context-switch hooks on. */
	struct timings bare_switch;
	/* The first failure, in case nothing else works either. */
	GError *error;
};

/* Takes over the trial's events. What cannot be measured here is NAN. */
struct experiment_result calibrator_run(struct calibrator *calibrator,
					struct experiment *experiment);
/* The same, but enters the kind's unseen cost, and returns the whole cost of an operation. */
struct measurement calibrator_measure_kind(struct calibrator *calibrator,
					   struct experiment *experiment);

#endif
