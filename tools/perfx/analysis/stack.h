/* SPDX-License-Identifier: GPL-2.0 */
/* The frames of a sample, from its call chain, its copy of the user stack or its LBR stack. */
#ifndef PERFX_ANALYSIS_STACK_H
#define PERFX_ANALYSIS_STACK_H

#include "analysis/session.h"
#include "symbols/unwind.h"

/* A record can hold no more frames than this. Outer frames past it are left out. */
#define STACK_DEPTH_MAX 8192

/* Where the frames of a stack's user part came from. */
enum stack_source {
	STACK_FROM_CHAIN,
	STACK_FROM_COPY,
	STACK_FROM_BRANCHES,
};

struct stack_frame {
	uint64_t address;
	struct address_space *space;
	/* The address follows a call, and so is looked up one byte back. */
	bool is_return;
};

struct stack {
	enum stack_source source;
	/* Only STACK_FROM_COPY sets this. */
	enum unwind_end end;
	/* Outer frames were left out for the caller's sake; or by the kernel, at its limit. */
	bool at_max_depth, at_kernel_limit;
	size_t depth;
	/* Innermost first. */
	struct stack_frame frames[STACK_DEPTH_MAX];
	/* Private */
	uint64_t unwound[STACK_DEPTH_MAX];
};

static inline const struct symbol *frame_symbol(const struct stack_frame *frame)
{
	return frame->is_return ? address_space_caller(frame->space, frame->address)
				: address_space_symbol(frame->space, frame->address);
}

static inline const struct source_frames *frame_source(const struct stack_frame *frame)
{
	return address_space_source(frame->space, frame->address, frame->is_return);
}

/* Returns the frame of the sampled address itself. */
static inline struct stack_frame sampled_frame(const struct session *session,
					       const struct resolved_sample *resolved)
{
	return (struct stack_frame){ resolved->sample->ip,
				     session_space(session, resolved, resolved->sample->cpumode),
				     false };
}

static inline bool attr_has_stacks(const struct perf_event_attr *attr)
{
	return attr->sample_type & (PERF_SAMPLE_CALLCHAIN | PERF_SAMPLE_STACK_USER);
}

/* Fills @stack with the sample's innermost @max_depth frames; 0 means all. */
void stack_fill(struct stack *stack, const struct session *session,
		const struct resolved_sample *resolved, size_t max_depth);

#endif
