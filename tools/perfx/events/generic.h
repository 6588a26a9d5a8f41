/* SPDX-License-Identifier: GPL-2.0 */
/* The events whose names mean the same on every machine. */
#ifndef PERFX_EVENTS_GENERIC_H
#define PERFX_EVENTS_GENERIC_H

#include "events/event.h"

struct generic_event {
	const char *name, *alias;
	uint32_t type;
	uint64_t config;
	enum tool_event tool;
};

/* The hardware, software and tool events. An entry without a name ends the array. */
extern const struct generic_event generic_events[];

#define CACHE_CONFIG(cache, operation, result)                                   \
	(PERF_COUNT_HW_CACHE_##cache | PERF_COUNT_HW_CACHE_OP_##operation << 8 | \
	 PERF_COUNT_HW_CACHE_RESULT_##result << 16)

/* Finds one of those, a cache event or a raw one such as r1a8, in any case. False if unknown. */
bool generic_find(const char *name, struct generic_event *found);
/* Returns the usual name of each cache event. The array owns the names. */
GPtrArray *generic_cache_names(void);

#endif
