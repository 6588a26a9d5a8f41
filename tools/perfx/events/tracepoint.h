/* SPDX-License-Identifier: GPL-2.0 */
/* Finds tracepoints in tracefs. */
#ifndef PERFX_EVENTS_TRACEPOINT_H
#define PERFX_EVENTS_TRACEPOINT_H

#include "events/event.h"

/*
 * Returns the "system:name" of each tracepoint that the two patterns match, in an array that owns
 * them. Returns NULL, with an error, if tracefs cannot be read.
 */
GPtrArray *tracepoints_match(const struct event_sources *sources, const char *system,
			     const char *name, GError **error);
/* Appends the matching tracepoints to @events. Fails if there are none. */
bool tracepoints_add(GPtrArray *events, const struct event_sources *sources, const char *system,
		     const char *name, GError **error);

#endif
