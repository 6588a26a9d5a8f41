/* SPDX-License-Identifier: GPL-2.0 */
/* What must happen before and after the experiments, for them to give the cost of listening. */
#ifndef PERFX_CALIBRATE_CALIBRATE_LISTENING_H
#define PERFX_CALIBRATE_CALIBRATE_LISTENING_H

#include "ledger/calibration.h"

/* Returns whether another process has a listener open. Without CAP_PERFMON, none can be seen. */
bool others_are_listening(void);
/* Gives a listening cost to each kind that has no steady one, and works out the inner part. */
void calibration_complete_listening(struct calibration *calibration);

#endif
