/* SPDX-License-Identifier: GPL-2.0 */
/* Resumes recording on a CPU that comes back online, and reports how long it was offline. */
#ifndef PERFX_RECORD_HOTPLUG_H
#define PERFX_RECORD_HOTPLUG_H

#include "counters/rings.h"
#include "record/file/event_ids.h"

struct hotplug;

/* For a target of CPUs. The arguments are borrowed. */
struct hotplug *hotplug_new(struct counters *counters, struct counters *trackers,
			    struct rings *rings, struct event_ids *event_ids);
/* Returns a descriptor that is readable when a device, perhaps a CPU, has come or gone; or -1. */
int hotplug_fd(const struct hotplug *hotplug);
/*
 * Opens counters and rings on the CPUs that are back, and returns whether any CPU has come or gone.
 * A failure is reported once in @notes, and the recording goes on.
 */
bool hotplug_follow(struct hotplug *hotplug, GPtrArray *notes);
void hotplug_free(struct hotplug *hotplug);

#endif
