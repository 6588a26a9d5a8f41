/* SPDX-License-Identifier: GPL-2.0 */
/* The frames of a sample, from its call chain, its copy of the user stack or its LBR stack. */
#ifndef PERFX_ANALYSIS_STACK_H
#define PERFX_ANALYSIS_STACK_H

#include "analysis/session.h"
#include "symbols/unwind.h"

/* A record can hold no more frames than this. Outer frames past it are left out. */
#define STACK_DEPTH_MAX 8192

/* Counts the copied user stacks that were unwound, by how the unwinding ended. */
struct unwind_tally {
	uint64_t stacks;
	uint64_t by_end[UNWIND_UNSUPPORTED + 1];
};

static inline uint64_t stacks_cut_short(const struct unwind_tally *tally)
{
	return tally->stacks - tally->by_end[UNWIND_COMPLETE];
}

struct stack {
	size_t depth;
	/* Innermost first. */
	uint64_t addresses[STACK_DEPTH_MAX];
	struct address_space *spaces[STACK_DEPTH_MAX];
};

static inline bool attr_has_stacks(const struct perf_event_attr *attr)
{
	return attr->sample_type & (PERF_SAMPLE_CALLCHAIN | PERF_SAMPLE_STACK_USER);
}

/* Fills @stack with the sample's innermost @max_depth frames; 0 means all. */
void stack_fill(struct stack *stack, const struct session *session,
		const struct resolved_sample *resolved, size_t max_depth,
		struct unwind_tally *tally);

#endif
