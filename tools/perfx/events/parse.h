/* SPDX-License-Identifier: GPL-2.0 */
/* perf's event syntax, as Documentation/events.md describes it. */
#ifndef PERFX_EVENTS_PARSE_H
#define PERFX_EVENTS_PARSE_H

#include "events/event.h"

/* Where the machine describes its events. NULL, for this or a member, is the usual place. */
struct event_sources {
	/* Holds a directory for each PMU. */
	const char *pmus;
	/* Holds events/SYSTEM/NAME/id. */
	const char *tracefs;
};

/*
 * Appends what @text names, as in "cycles:u,{a,b},sched:*". A pattern, or a
 * generic event on a hybrid machine, gives several. On failure @events is as
 * it was.
 */
bool events_parse(GPtrArray *events, const char *text, const struct event_sources *sources,
		  GError **error);

#endif
