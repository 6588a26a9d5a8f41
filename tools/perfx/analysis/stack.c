// SPDX-License-Identifier: GPL-2.0
#include "analysis/stack.h"

static void push(struct stack *stack, struct address_space *space, uint64_t address)
{
	stack->addresses[stack->depth] = address;
	stack->spaces[stack->depth++] = space;
}

static unsigned int cpumode_of(uint64_t context)
{
	if (context == (uint64_t)PERF_CONTEXT_KERNEL)
		return PERF_RECORD_MISC_KERNEL;
	if (context == (uint64_t)PERF_CONTEXT_USER)
		return PERF_RECORD_MISC_USER;
	return PERF_RECORD_MISC_CPUMODE_UNKNOWN;
}

static void add_callchain(struct stack *stack, const struct session *session,
			  const struct resolved_sample *resolved, size_t room, bool kernel_only)
{
	const uint64_t *entry = resolved->sample->callchain;
	struct address_space *space = session_space(session, resolved, resolved->sample->cpumode);

	for (uint32_t left = resolved->sample->callchain_size; left && stack->depth < room;
	     left--) {
		uint64_t address = *entry++;

		if (address < (uint64_t)PERF_CONTEXT_MAX) {
			push(stack, space, address);
			continue;
		}
		/* A PERF_CONTEXT_* value among user frames is garbage from a broken chain. */
		if ((stack->depth && space == resolved->task->process->space) ||
		    (kernel_only && address == (uint64_t)PERF_CONTEXT_USER))
			return;
		space = session_space(session, resolved, cpumode_of(address));
	}
}

/* Each entry of an LBR call stack is a call that has not returned, the latest first. */
static void add_branch_calls(struct stack *stack, const struct resolved_sample *resolved,
			     size_t room)
{
	const struct sample *sample = resolved->sample;
	struct address_space *space = resolved->task->process->space;

	if (stack->depth < room)
		push(stack, space,
		     sample->cpumode == PERF_RECORD_MISC_USER ? sample->ip : sample->branches->to);
	for (uint32_t i = 0; i < sample->nr_branches && stack->depth < room; i++)
		push(stack, space, sample->branches[i].from);
}

static void add_unwound(struct stack *stack, const struct resolved_sample *resolved, size_t room,
			struct unwind_tally *tally)
{
	struct address_space *space = resolved->task->process->space;
	const struct user_stack copy = {
		.abi = resolved->sample->user_regs_abi,
		.register_mask = resolved->attr->sample_regs_user,
		.registers = resolved->sample->user_regs,
		.bytes = resolved->sample->user_stack,
		.size = resolved->sample->user_stack_size,
	};
	enum unwind_end end;
	size_t count = unwind_user_stack(space, &copy, stack->addresses + stack->depth,
					 room - stack->depth, &end);

	tally->stacks++;
	tally->by_end[end]++;
	while (count--)
		stack->spaces[stack->depth++] = space;
}

void stack_fill(struct stack *stack, const struct session *session,
		const struct resolved_sample *resolved, size_t max_depth,
		struct unwind_tally *tally)
{
	const struct sample *sample = resolved->sample;
	size_t room = max_depth && max_depth < STACK_DEPTH_MAX ? max_depth : STACK_DEPTH_MAX;
	bool from_branches = sample->nr_branches &&
			     resolved->attr->branch_sample_type & PERF_SAMPLE_BRANCH_CALL_STACK;
	bool from_copy = sample->user_regs && sample->user_stack;

	stack->depth = 0;
	add_callchain(stack, session, resolved, room, from_branches || from_copy);
	if (from_branches)
		add_branch_calls(stack, resolved, room);
	else if (from_copy && stack->depth < room)
		add_unwound(stack, resolved, room, tally);
}
