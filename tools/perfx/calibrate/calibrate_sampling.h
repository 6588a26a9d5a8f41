/* SPDX-License-Identifier: GPL-2.0 */
/* Measures the sampling interrupts: their unseen costs, and the whole cost of a sample. */
#ifndef PERFX_CALIBRATE_CALIBRATE_SAMPLING_H
#define PERFX_CALIBRATE_CALIBRATE_SAMPLING_H

#include "calibrate/calibrator.h"

void calibrate_sampling(struct calibrator *calibrator);

#endif
