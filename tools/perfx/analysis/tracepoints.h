/* SPDX-License-Identifier: GPL-2.0 */
/* The tracepoint formats that a recording carries, and printing by them. */
#ifndef PERFX_ANALYSIS_TRACEPOINTS_H
#define PERFX_ANALYSIS_TRACEPOINTS_H

#include "perfdata/sample.h"
#include "symbols/symbolizer.h"

#define TRACE_FORMAT_MISSING "[no format for this tracepoint]"

struct tracepoints;

/*
 * Never returns NULL: if @data is damaged, it sets an error and keeps the formats before the
 * damage. Function pointers in fields are looked up in @kernel.
 */
struct tracepoints *tracepoints_new(GBytes *data, uint64_t offset, struct address_space *kernel,
				    GError **error);
void tracepoints_free(struct tracepoints *tracepoints);

/* Returns a name such as "sched:sched_switch", which the caller frees; or NULL. */
char *tracepoints_name(struct tracepoints *tracepoints, uint64_t id);

/* Appends a sample's fields, or a placeholder. Sets an error once for each damaged format. */
void tracepoints_append(struct tracepoints *tracepoints, uint64_t id, const struct sample *sample,
			GString *out, GError **error);

#endif
