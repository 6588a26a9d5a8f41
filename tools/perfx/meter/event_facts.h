/* SPDX-License-Identifier: GPL-2.0 */
/* What the bill needs to know of the opened events: how they were set up, and how long they ran. */
#ifndef PERFX_METER_EVENT_FACTS_H
#define PERFX_METER_EVENT_FACTS_H

#include "counters/counters.h"
#include "ledger/notes.h"

/* Fills in @note for the event at @index, except for its times. */
void event_facts(const struct counters *counters, unsigned int index, struct event_note *note);

struct event_time {
	uint64_t wanted_ns, running_ns;
};

/* Returns each event's times so far, or 0 if it needs no PMU counter. The caller frees them. */
struct event_time *event_times(const struct counters *counters);

/* Returns the target tasks' CPU time so far, as doubles indexed by CPU number + 1. */
GArray *workload_times(const struct counters *counters);

/* Returns how many different CPUs the counters of @event, or with NULL of any, are bound to. */
unsigned int counted_cpus(const struct counters *counters, const struct event *event);

#endif
