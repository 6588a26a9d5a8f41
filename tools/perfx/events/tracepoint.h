/* SPDX-License-Identifier: GPL-2.0 */
#ifndef PERFX_EVENTS_TRACEPOINT_H
#define PERFX_EVENTS_TRACEPOINT_H

#include "events/event.h"

/* The "system:name" of each tracepoint that the two patterns match. The array owns them. */
GPtrArray *tracepoints_match(const struct event_sources *sources, const char *system,
			     const char *name, GError **error);
/* Appends those tracepoints. Fails if there are none. */
bool tracepoints_add(GPtrArray *events, const struct event_sources *sources, const char *system,
		     const char *name, GError **error);

#endif
