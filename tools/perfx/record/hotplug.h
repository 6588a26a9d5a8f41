/* SPDX-License-Identifier: GPL-2.0 */
/* Goes on recording on a CPU that comes back, and tells how long it was away. */
#ifndef PERFX_RECORD_HOTPLUG_H
#define PERFX_RECORD_HOTPLUG_H

#include "counters/rings.h"
#include "record/file/event_ids.h"

struct hotplug;

/* For a target of CPUs. All is borrowed. */
struct hotplug *hotplug_new(struct counters *counters, struct counters *trackers,
			    struct rings *rings, struct event_ids *event_ids);
/* Readable when a device, which may be a CPU, has come or gone; or -1. */
int hotplug_fd(const struct hotplug *hotplug);
/* True if counters were added. What fails is told in @notes, and the recording goes on. */
bool hotplug_follow(struct hotplug *hotplug, GPtrArray *notes);
void hotplug_free(struct hotplug *hotplug);

#endif
