/* SPDX-License-Identifier: GPL-2.0 */
/* Resolves one event, as the user wrote it, to the events that it means on this machine. */
#ifndef PERFX_EVENTS_RESOLVE_H
#define PERFX_EVENTS_RESOLVE_H

#include "events/event.h"

/* HEAD[/TERMS/][MODIFIERS], where the head may end in modifiers of its own. */
struct event_spec {
	const char *head;
	/* The text between the slashes, or NULL if there are none. */
	const char *terms;
	const char *modifiers;
};

struct resolver {
	const struct event_sources *sources;
	/* The PMUs are loaded on first use. The resolver's owner releases them. */
	GPtrArray *pmus;
};

/* Appends to @events. On failure some may have been appended. */
bool resolve_event(struct resolver *resolver, const struct event_spec *spec, GPtrArray *events,
		   GError **error);

#endif
