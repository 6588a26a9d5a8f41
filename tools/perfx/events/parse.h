/* SPDX-License-Identifier: GPL-2.0 */
/* Parses perf's event syntax, as Documentation/events.md describes it. */
#ifndef PERFX_EVENTS_PARSE_H
#define PERFX_EVENTS_PARSE_H

#include "events/event.h"

/*
 * Appends the events that @text names, as in "cycles:u,{a,b},sched:*". A pattern, or a generic
 * event on a hybrid machine, gives several. On failure @events is unchanged.
 */
bool events_parse(GPtrArray *events, const char *text, const struct event_sources *sources,
		  GError **error);

#endif
