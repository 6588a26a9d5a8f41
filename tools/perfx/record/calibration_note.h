/* SPDX-License-Identifier: GPL-2.0 */
#ifndef PERFX_RECORD_CALIBRATION_NOTE_H
#define PERFX_RECORD_CALIBRATION_NOTE_H

#include "ledger/source.h"

/*
 * Returns a message if @source has a stored calibration that cannot be read, since a meter then
 * goes without one; otherwise NULL. The caller frees it.
 */
char *calibration_note(enum overhead_source source);

#endif
