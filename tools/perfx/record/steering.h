/* SPDX-License-Identifier: GPL-2.0 */
/* --budget: reads the meter, asks budget.h for a rate, and gives that to the kernel and the file.
 */
#ifndef PERFX_RECORD_STEERING_H
#define PERFX_RECORD_STEERING_H

#include "record/drain.h"

struct steering;

/*
 * Call it before @events are opened. Where the kernel cannot change the rate of
 * inherited events, it lowers their rates once, by the calibration, and says so
 * in @notes.
 */
struct steering *steering_new(double percent, GPtrArray *events, GPtrArray *notes);
/* How often to call steering_step(). */
uint64_t steering_step_ns(const struct steering *steering);

/* Appends a record of each change to @records, and what the user should hear to @notes. */
void steering_step(struct steering *steering, const struct drain *drain,
		   const struct counters *counters, GByteArray *records, GPtrArray *notes);
/* For counters that were opened late, and for a new file: sets and records the rates again. */
void steering_repeat(struct steering *steering, const struct counters *counters,
		     GByteArray *records);
/* A run of under a second may also have been over the budget for a reason that lasts. */
void steering_finish(struct steering *steering, GPtrArray *notes);
void steering_free(struct steering *steering);

#endif
