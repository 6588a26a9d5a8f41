/* SPDX-License-Identifier: GPL-2.0 */
/* Measures this machine's calibration. perfx-calibrate(1) describes the method. */
#ifndef PERFX_CALIBRATE_CALIBRATE_H
#define PERFX_CALIBRATE_CALIBRATE_H

#include "ledger/calibration.h"
#include "ledger/source.h"

/*
 * Fills in @calibration, using a child process and a few seconds of one CPU. A cost that cannot be
 * measured is left unknown. Fails if even a timer sample's cost is.
 */
bool calibrate(enum overhead_source source, struct calibration *calibration, GError **error);

#endif
