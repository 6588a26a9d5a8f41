/* SPDX-License-Identifier: GPL-2.0 */
/* The frames of a sample, from its call chain, its copy of the user stack or its LBR stack. */
#ifndef PERFX_ANALYSIS_STACK_H
#define PERFX_ANALYSIS_STACK_H

#include "analysis/session.h"
#include "symbols/unwind.h"

/* As many as a record can hold. Outer frames past this are left out. */
#define STACK_DEPTH_MAX 8192

/* Copied user stacks that were unwound. */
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

/* Keeps the innermost @max_depth frames; 0 means all. */
void stack_fill(struct stack *stack, const struct session *session,
		const struct resolved_sample *resolved, size_t max_depth,
		struct unwind_tally *tally);

#endif
