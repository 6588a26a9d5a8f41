/* SPDX-License-Identifier: GPL-2.0 */
/* Call chains from copied user stacks, for x86-64 and arm64, on any host. */
#ifndef PERFX_SYMBOLS_UNWIND_H
#define PERFX_SYMBOLS_UNWIND_H

#include "symbols/address_space.h"

/* PERF_SAMPLE_REGS_USER and PERF_SAMPLE_STACK_USER of one sample. */
struct user_stack {
	uint64_t abi;		   /* PERF_SAMPLE_REGS_ABI_* */
	uint64_t register_mask;	   /* attr.sample_regs_user */
	const uint64_t *registers; /* one for each bit of the mask */
	const void *bytes;
	uint64_t size; /* dyn_size */
};

enum unwind_end {
	UNWIND_COMPLETE,	/* reached the outermost frame, or there was no user context */
	UNWIND_STACK_TOO_SMALL, /* ran off the copy: a larger dwarf,SIZE would help */
	UNWIND_NO_INFORMATION,	/* a missing object, or code with no frame information */
	UNWIND_TOO_DEEP,	/* filled the caller's array */
	UNWIND_UNSUPPORTED,	/* another architecture, or a 32-bit task */
};

/*
 * Fills @addresses, innermost first and starting with the sampled user address,
 * and returns how many there are. Callers' addresses point into the call
 * instruction (the return address less one), ready to be looked up.
 */
size_t unwind_user_stack(struct address_space *space, const struct user_stack *stack,
			 uint64_t *addresses, size_t room, enum unwind_end *end);

/* Returns the attr.sample_regs_user to record with here, or 0 for an unsupported architecture. */
uint64_t unwind_register_mask(void);
/* Returns the attr.sample_regs_user that call chains need here: arm64's link register, or 0. */
uint64_t unwind_link_register_mask(void);

/*
 * On arm64, a function that calls no other keeps its return address in the link register, where a
 * chain of frame pointers misses it. Returns that address for a sample at @pc whose chain goes on
 * with @next (0 if it ends); or 0 if the chain lacks nothing. Only the registers of @stack are
 * used.
 */
uint64_t unwind_leaf_caller(struct address_space *space, const struct user_stack *stack,
			    uint64_t pc, uint64_t next);

enum frame_pointer_use {
	FRAME_POINTER_UNKNOWN,
	FRAME_POINTER_KEPT,
	FRAME_POINTER_OMITTED,
};

/* Tells from the call frame rules whether the function at @address has set up a frame pointer. */
enum frame_pointer_use unwind_frame_pointer_use(struct address_space *space, uint64_t address);

#endif
