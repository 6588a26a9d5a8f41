/* SPDX-License-Identifier: GPL-2.0 */
/* Measures the kinds that a program runs into. All but the first function need a listener. */
#ifndef PERFX_CALIBRATE_CALIBRATE_KINDS_H
#define PERFX_CALIBRATE_CALIBRATE_KINDS_H

#include "calibrate/calibrator.h"

void calibrate_software_events(struct calibrator *calibrator);
void calibrate_switches(struct calibrator *calibrator);
void calibrate_forks(struct calibrator *calibrator);
void calibrate_sideband(struct calibrator *calibrator);
void calibrate_rotation(struct calibrator *calibrator);
void calibrate_control(struct calibrator *calibrator);
void calibrate_tracing(struct calibrator *calibrator);

#endif
