/* SPDX-License-Identifier: GPL-2.0 */
#ifndef PERFX_CALIBRATE_CALIBRATE_TASK_WORK_H
#define PERFX_CALIBRATE_CALIBRATE_TASK_WORK_H

#include "calibrate/calibrator.h"

/* Measures the whole costs of a switch, a side-band record and an inherited event. */
void calibrate_task_work(struct calibrator *calibrator);

#endif
