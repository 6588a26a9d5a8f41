/* SPDX-License-Identifier: GPL-2.0 */
/* Every event that has a name on a machine. */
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

/* An empty array of struct catalog_entry *, that owns them. */
GPtrArray *catalog_new(void);
/* Only tracepoints can fail. Generic events are there whether or not they would open. */
bool catalog_add(GPtrArray *catalog, enum event_class kind, const struct event_sources *sources,
		 GError **error);

/* Fails, saying what may have been meant by @name, which was followed by slashes if @as_pmu. */
bool catalog_fail_unknown(const struct event_sources *sources, const char *name, bool as_pmu,
			  GError **error);

#endif
