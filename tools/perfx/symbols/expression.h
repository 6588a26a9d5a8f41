/* SPDX-License-Identifier: GPL-2.0 */
/* Evaluates the DWARF expressions that libdw makes of call frame information. */
#ifndef PERFX_SYMBOLS_EXPRESSION_H
#define PERFX_SYMBOLS_EXPRESSION_H

#include <elfutils/libdw.h>
#include <stdbool.h>

#define FRAME_REGISTERS 32

/* One frame's registers, by their DWARF numbers. */
struct frame {
	uint64_t registers[FRAME_REGISTERS];
	uint32_t known;
	uint64_t cfa;
};

struct stack_copy {
	const uint8_t *bytes;
	uint64_t start;
	uint64_t size;
	/* A read went past the end of the copy. */
	bool overrun;
};

/* Reads the word at @address. Returns false if the copy does not hold it. */
bool stack_copy_read(struct stack_copy *stack, uint64_t address, uint64_t *value);

/*
 * Evaluates a canonical frame address (CFA). Like the next function, it returns false if the
 * expression needs an unknown register, memory outside the copy or an unsupported operation.
 */
bool expression_value(const Dwarf_Op *ops, size_t count, const struct frame *frame,
		      struct stack_copy *stack, uint64_t *value);
/* Evaluates a register's rule, and gives the register's value in the caller's frame. */
bool expression_contents(const Dwarf_Op *ops, size_t count, const struct frame *frame,
			 struct stack_copy *stack, uint64_t *value);

#endif
