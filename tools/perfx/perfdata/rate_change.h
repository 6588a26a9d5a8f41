/* SPDX-License-Identifier: GPL-2.0 */
#ifndef PERFX_PERFDATA_RATE_CHANGE_H
#define PERFX_PERFDATA_RATE_CHANGE_H

#include <stdint.h>

/* Version 1 of CARRIER_RATE_CHANGE: from @time on, an event samples at another rate. */
struct rate_change {
	/* The time is on the samples' clock. */
	uint64_t time;
	/* The rate is in Hz if @is_frequency, and otherwise a period. */
	uint64_t value;
	/* The event's position in the file. */
	uint32_t event;
	uint32_t is_frequency;
};

#endif
