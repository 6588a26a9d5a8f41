/* SPDX-License-Identifier: GPL-2.0 */
/* Measuring and storing this machine's calibration. */
#ifndef PERFX_CAPTURE_CALIBRATE_H
#define PERFX_CAPTURE_CALIBRATE_H

#include "ledger/calibration.h"

/* Takes a few seconds of one CPU, in a child process. Fails if nothing could be measured. */
bool calibrate(struct calibration *calibration, GError **error);

/* Fills in @cpu_model and @kernel. */
void calibration_name_machine(struct calibration *calibration);
/* Where this CPU model and kernel's calibration is saved. The caller frees it. */
char *calibration_path(void);
/* The code is ENOENT if there is none for this CPU model and kernel. */
bool calibration_load(struct calibration *calibration, GError **error);
bool calibration_save(const struct calibration *calibration, GError **error);

#endif
