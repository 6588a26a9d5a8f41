/* SPDX-License-Identifier: GPL-2.0 */
/* Lists the events that have a name on this machine, for 'perfx list' and for suggestions. */
#ifndef PERFX_EVENTS_CATALOG_H
#define PERFX_EVENTS_CATALOG_H

#include "events/event.h"

enum event_class {
	CLASS_HARDWARE,
	CLASS_SOFTWARE,
	CLASS_TOOL,
	CLASS_CACHE,
	CLASS_PMU,
	CLASS_TRACEPOINT,
	NR_CLASSES,
};

struct catalog_entry {
	enum event_class kind;
	char *name;
	/* Another name for it, and a PMU event's terms. Either may be NULL. */
	char *alias, *terms;
};

/* Returns an empty array of struct catalog_entry *, which owns its entries. */
GPtrArray *catalog_new(void);
/*
 * Appends the events of one class. It fails only for tracepoints, when tracefs cannot be read.
 * Generic events are listed whether or not they would open.
 */
bool catalog_add(GPtrArray *catalog, enum event_class kind, const struct event_sources *sources,
		 GError **error);

/*
 * Sets the error for the unknown event @name, with a suggestion if a known name is near. @as_pmu
 * says that the name was followed by slashes. Returns false.
 */
bool catalog_fail_unknown(const struct event_sources *sources, const char *name, bool as_pmu,
			  GError **error);

#endif
