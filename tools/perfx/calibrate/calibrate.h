/* SPDX-License-Identifier: GPL-2.0 */
/* Measuring and storing this machine's calibration. */
#ifndef PERFX_CALIBRATE_CALIBRATE_H
#define PERFX_CALIBRATE_CALIBRATE_H

#include "ledger/calibration.h"

/* Takes a few seconds of one CPU, in a child process. Fails if nothing could be measured. */
bool calibrate(struct calibration *calibration, GError **error);

#endif
