/* SPDX-License-Identifier: GPL-2.0 */
/* What the bill needs to know of the opened events: how they were set up, and how long they ran. */
#ifndef PERFX_METER_EVENT_FACTS_H
#define PERFX_METER_EVENT_FACTS_H

#include "counters/counters.h"
#include "ledger/notes.h"

/* All but the times. */
void event_facts(const struct counters *counters, unsigned int index, struct event_note *note);

struct event_time {
	uint64_t wanted_ns, running_ns;
};

/* One for each event, so far; zero for those that cannot be multiplexed. The caller frees them. */
struct event_time *event_times(const struct counters *counters);

/* The CPU time of the watched tasks so far: doubles, indexed by CPU number + 1. */
GArray *workload_times(const struct counters *counters);

/* How many CPUs the counters are bound to. */
unsigned int counted_cpus(const struct counters *counters);

#endif
