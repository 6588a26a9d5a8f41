/* SPDX-License-Identifier: GPL-2.0 */
#ifndef PERFX_CALIBRATE_TRIAL_BENCH_H
#define PERFX_CALIBRATE_TRIAL_BENCH_H

#include "calibrate/trial.h"
#include "counters/ring.h"
#include "meter/usage.h"

/* The events of a trial, while they are open. */
struct bench {
	struct target target;
	struct counters *counters;
	const struct counter *first;
	void *mapping;
	size_t mapping_size;
	struct ring ring;
	struct cpu_usage usage;
};

/* @bench starts as zeroes, and has to be closed even if this fails. */
bool bench_open(const struct trial *trial, struct bench *bench, GError **error);
void bench_close(struct bench *bench);
/*
 * Empties the ring. A machine has many interruptions of its own; those that are samples can be told
 * by the samples' times. Returns how long they are on average, or NAN if there are none.
 */
double bench_drain(struct bench *bench, const struct lap *lap);

#endif
