/* SPDX-License-Identifier: GPL-2.0 */
/* Counts, for one event, the ways in which its samples can give a wrong picture. */
#ifndef PERFX_ANALYSIS_QUALITY_H
#define PERFX_ANALYSIS_QUALITY_H

#include "analysis/stack.h"

/* Counts the copied user stacks that were unwound, by how the unwinding ended. */
struct unwind_tally {
	uint64_t stacks;
	uint64_t by_end[UNWIND_UNSUPPORTED + 1];
};

static inline uint64_t stacks_cut_short(const struct unwind_tally *tally)
{
	return tally->stacks - tally->by_end[UNWIND_COMPLETE];
}

/* Why a stack lacks its outer frames. A cut that the user asked for with --max-stack is none. */
enum stack_fault {
	STACK_WHOLE,
	STACK_NO_FRAME_POINTER,
	STACK_AT_KERNEL_LIMIT,
	STACK_AT_BRANCH_LIMIT,
	STACK_PAST_COPY,
	STACK_NO_UNWIND_INFORMATION,
	STACK_UNSUPPORTED,
	STACK_PAST_PERFX_LIMIT,
	NR_STACK_FAULTS,
};

/* All zero is an empty one. */
struct quality {
	/* The sum of the periods, before the filters on tasks. The caller adds to it. */
	uint64_t period;
	/* The samples whose addresses were looked up. */
	uint64_t samples;
	/* From each struct object to how many of those fell in it and have no name. May be NULL. */
	GHashTable *unnamed;
	uint64_t stacks, by_fault[NR_STACK_FAULTS];
	struct unwind_tally unwound;

	/* Private: what is known of each function that has ended a stack, by its symbol's ID. */
	GArray *outermost;
	/* Private: the entry of @unnamed that was last used. */
	const struct object *last_object;
	uint64_t *last_count;
};

void quality_clear(struct quality *quality);
/* Adds the counts of @more, but not its @unnamed, which belongs to one session. */
void quality_add_counts(struct quality *sum, const struct quality *more);
/* Only quality_add_sample() calls this. */
void quality_add_unnamed(struct quality *quality, const struct object *object);

/* @symbol is that of the sampled address. */
static inline void quality_add_sample(struct quality *quality, const struct symbol *symbol)
{
	quality->samples++;
	if (!symbol->known)
		quality_add_unnamed(quality, symbol->object);
}

void quality_add_stack(struct quality *quality, const struct stack *stack,
		       const struct resolved_sample *resolved);

#endif
