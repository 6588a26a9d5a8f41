/* SPDX-License-Identifier: GPL-2.0 */
/* Reads the clock that a run's samples are stamped with, so that notes sort among them. */
#ifndef PERFX_METER_SAMPLE_CLOCK_H
#define PERFX_METER_SAMPLE_CLOCK_H

#include "counters/counters.h"

#include <time.h>

struct sample_clock {
	clockid_t id;
	uint64_t offset;
};

/* @listener may be NULL. Finding the offset without one takes time, so it needs @has_samples. */
struct sample_clock sample_clock_of(const struct counters *counters, const struct counter *listener,
				    bool has_samples);
uint64_t sample_clock_now(const struct sample_clock *clock);

#endif
