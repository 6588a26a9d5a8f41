/* SPDX-License-Identifier: GPL-2.0 */
/* Saves and loads the calibration of this machine. */
#ifndef PERFX_METER_CALIBRATION_STORE_H
#define PERFX_METER_CALIBRATION_STORE_H

#include "ledger/calibration.h"
#include "ledger/source.h"

/* Fills in @cpu_model and @kernel. */
void calibration_name_machine(struct calibration *calibration);
/* Returns the path of this CPU model and kernel's calibration for @source. The caller frees it. */
char *calibration_path(enum overhead_source source);
/*
 * Fails with ENOENT if this CPU model and kernel have none for @source, and otherwise if it is
 * damaged. For OVERHEAD_NONE, that of any source will do.
 */
bool calibration_load(enum overhead_source source, struct calibration *calibration, GError **error);
bool calibration_save(const struct calibration *calibration, GError **error);

#endif
