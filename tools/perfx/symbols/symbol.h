/* SPDX-License-Identifier: GPL-2.0 */
/* What an address resolves to. The symbolizer owns these structs until it is freed. */
#ifndef PERFX_SYMBOLS_SYMBOL_H
#define PERFX_SYMBOLS_SYMBOL_H

#include <stdbool.h>
#include <stdint.h>

/*
 * An executable, a library, the kernel, a module or a JIT's code. Two objects can have the same
 * name. The strings are interned, so equal names have equal pointers.
 */
struct object {
	const char *path; /* "/usr/lib/libc.so.6" */
	const char *name; /* as perf shows it: "libc.so.6", "[kernel.kallsyms]" */
	bool kernel;
};

/*
 * A function has one struct symbol, so symbols can be compared by pointer. Addresses outside every
 * mapping share one symbol, which like its object is named "[unknown]".
 */
struct symbol {
	const struct object *object;
	const char *name; /* demangled; if not @known, the address as "0x%016x" */
	uint32_t id;	  /* counts up from 0, in order of first look-up */
	bool known;
};

#endif
