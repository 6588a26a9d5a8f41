/* SPDX-License-Identifier: GPL-2.0 */
/* From one event as it is written to the events that it stands for on a machine. */
#ifndef PERFX_EVENTS_RESOLVE_H
#define PERFX_EVENTS_RESOLVE_H

#include "events/event.h"

/* HEAD[/TERMS/][MODIFIERS], where the head may end in modifiers of its own. */
struct event_spec {
	const char *head;
	/* NULL without slashes. */
	const char *terms;
	const char *modifiers;
};

struct resolver {
	const struct event_sources *sources;
	/* Loaded on first use; the owner releases it. */
	GPtrArray *pmus;
};

/* Appends to @events. On failure some may have been appended. */
bool resolve_event(struct resolver *resolver, const struct event_spec *spec, GPtrArray *events,
		   GError **error);

#endif
