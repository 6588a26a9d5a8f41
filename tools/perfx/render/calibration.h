/* SPDX-License-Identifier: GPL-2.0 */
/* The tables that `perfx calibrate` prints. */
#ifndef PERFX_RENDER_CALIBRATION_H
#define PERFX_RENDER_CALIBRATION_H

#include "ledger/calibration.h"

#include <stdio.h>

void calibration_print(FILE *out, const struct calibration *calibration);

#endif
