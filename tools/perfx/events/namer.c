// SPDX-License-Identifier: GPL-2.0
#include "events/namer.h"

#include "events/pmu.h"
#include "events/tracepoint.h"

#include <inttypes.h>

/* The PMUs and the tracepoints are each read when first needed. */
struct event_namer {
	GPtrArray *pmus;
	GPtrArray *tracepoints;
};

struct event_namer *event_namer_new(void)
{
	return g_new0(struct event_namer, 1);
}

void event_namer_free(struct event_namer *namer)
{
	g_clear_pointer(&namer->pmus, g_ptr_array_unref);
	g_clear_pointer(&namer->tracepoints, g_ptr_array_unref);
	g_free(namer);
}

static char *tracepoint_name(struct event_namer *namer, uint64_t id)
{
	if (!namer->tracepoints) {
		namer->tracepoints = events_new();
		tracepoints_add(namer->tracepoints, NULL, "*", "*", NULL);
	}
	for (size_t i = 0; i < namer->tracepoints->len; i++) {
		const struct event *event = namer->tracepoints->pdata[i];

		if (event->attr.config == id)
			return g_strdup(event->name);
	}
	return g_strdup_printf("tracepoint/config=%" PRIu64 "/", id);
}

char *event_namer_name(struct event_namer *namer, uint32_t type, uint64_t config)
{
	if (type == PERF_TYPE_TRACEPOINT)
		return tracepoint_name(namer, config);
	if (type == PERF_TYPE_BREAKPOINT)
		return g_strdup("breakpoint");
	if (type >= PERF_TYPE_MAX && !namer->pmus)
		namer->pmus = pmus_load(NULL);
	for (size_t i = 0; type >= PERF_TYPE_MAX && i < namer->pmus->len; i++) {
		const struct pmu *pmu = namer->pmus->pdata[i];

		if (pmu->type == type)
			return config ? g_strdup_printf("%s/config=%#" PRIx64 "/", pmu->name,
							config)
				      : g_strdup(pmu->name);
	}
	return event_attr_name(&(struct perf_event_attr){ .type = type, .config = config });
}
