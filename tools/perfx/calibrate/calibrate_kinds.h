/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Each function measures the kinds of operation that a program causes by its own actions, and
 * enters them in the calibration. All but the first need a listener.
 */
#ifndef PERFX_CALIBRATE_CALIBRATE_KINDS_H
#define PERFX_CALIBRATE_CALIBRATE_KINDS_H

#include "calibrate/calibrator.h"

void calibrate_software_events(struct calibrator *calibrator);
/* This one must be called while no task has had an event for over a second. */
void calibrate_switches(struct calibrator *calibrator);
void calibrate_forks(struct calibrator *calibrator);
void calibrate_sideband(struct calibrator *calibrator);
void calibrate_rotation(struct calibrator *calibrator);
void calibrate_control(struct calibrator *calibrator);
void calibrate_tracing(struct calibrator *calibrator);

/* Works out the unseen cost of a rotation from those of a side-band record and a timer sample. */
void calibration_price_rotation(struct calibration *calibration, uint64_t interval_ns,
				uint64_t tick_ns);

#endif
