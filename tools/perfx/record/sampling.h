/* SPDX-License-Identifier: GPL-2.0 */
/* Turns what the user asked to have in a recording into the events' attrs. */
#ifndef PERFX_RECORD_SAMPLING_H
#define PERFX_RECORD_SAMPLING_H

#include "events/event.h"
#include "os/target.h"

#define SAMPLING_DEFAULT_HZ 4000
#define SAMPLING_DEFAULT_STACK 8192
#define SAMPLING_MAX_STACK 65528

/* All zero is perf's default. */
struct sampling {
	/* At most one of these; an event's own term wins over both. */
	uint64_t frequency, period;
	enum call_graph call_graph;
	/* Bytes of user stack for CALL_GRAPH_DWARF, and frames for the others. */
	uint32_t stack_size;
	uint16_t max_frames;
	/* More PERF_SAMPLE_* fields for every event. */
	uint64_t fields;
	/* PERF_SAMPLE_BRANCH_* */
	uint64_t branches;
	bool no_samples;
	bool all_user, all_kernel;
	bool user_callchains, kernel_callchains;
	/* Each thread's counts as it exits. */
	bool thread_counts;
	bool switch_events, namespaces, cgroups, build_id_mmap;
	/* Without it, CLOCK_MONOTONIC. */
	bool clock_given;
	clockid_t clock;
};

/* What the rest of the recording needs from the attrs. */
struct sampling_needs {
	const struct target *target;
	/* The rate will change, so each sample must carry its weight. */
	bool rate_varies;
	/* Wake the recorder when a ring holds this much; 0 for half of it. */
	uint32_t wakeup_bytes;
};

/*
 * Fills in the attrs of @events. Side-band records come from the first event
 * if that sees all that matters, else from a dummy event. For a target of CPUs
 * the dummy goes to @trackers, to be opened on every CPU: a task may map its
 * code on one CPU and be sampled on another.
 */
bool sampling_configure(const struct sampling *sampling, const struct sampling_needs *needs,
			GPtrArray *events, GPtrArray *trackers, GError **error);

/* A tracepoint, breakpoint or software event other than a clock: the kernel sees each hit. */
bool sampling_counts_hits(const struct perf_event_attr *attr);
/* Whether the event's rate can be changed with its samples' weights still right. */
bool sampling_rate_can_change(const struct perf_event_attr *attr);

#endif
