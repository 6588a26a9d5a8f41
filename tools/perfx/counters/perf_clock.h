/* SPDX-License-Identifier: GPL-2.0 */
/* Without attr.use_clockid, records carry the kernel's own perf clock, which no system call reads.
 */
#ifndef PERFX_COUNTERS_PERF_CLOCK_H
#define PERFX_COUNTERS_PERF_CLOCK_H

#include <linux/perf_event.h>
#include <stdint.h>

/*
 * Returns the perf clock less CLOCK_MONOTONIC, modulo 2^64; or 0 if that cannot be found. It opens
 * an event for a moment.
 */
uint64_t perf_clock_offset(void);
/* Returns the present time on the clock of @attr's records. */
uint64_t event_clock_ns(const struct perf_event_attr *attr);

#endif
