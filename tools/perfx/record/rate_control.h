/* SPDX-License-Identifier: GPL-2.0 */
/* --budget: reads the meter, asks budget.h for a rate, and gives that to the kernel and the file.
 */
#ifndef PERFX_RECORD_RATE_CONTROL_H
#define PERFX_RECORD_RATE_CONTROL_H

#include "record/drain.h"

struct rate_control;

/*
 * Call it before @events are opened. Where the kernel cannot change the rate of
 * inherited events, it lowers their rates once, by the calibration, and says so
 * in @notes.
 */
struct rate_control *rate_control_new(double percent, GPtrArray *events, GPtrArray *notes);
/* How often to call rate_control_step(). */
uint64_t rate_control_step_ns(const struct rate_control *rate_control);

/* Appends a record of each change to @records, and what the user should hear to @notes. */
void rate_control_step(struct rate_control *rate_control, const struct drain *drain,
		       const struct counters *counters, GByteArray *records, GPtrArray *notes);
/* For counters that were opened late, and for a new file: sets and records the rates again. */
void rate_control_repeat(struct rate_control *rate_control, const struct counters *counters,
			 GByteArray *records);
/* A run of under a second may also have been over the budget for a reason that lasts. */
void rate_control_finish(struct rate_control *rate_control, GPtrArray *notes);
void rate_control_free(struct rate_control *rate_control);

#endif
