/* SPDX-License-Identifier: GPL-2.0 */
/* Finds a DSO's source lines and inlined functions: in DWARF, a jitdump file or Go's own table. */
#ifndef PERFX_SYMBOLS_SOURCE_H
#define PERFX_SYMBOLS_SOURCE_H

#include "symbols/kernel.h"
#include "symbols/symbol_set.h"

/* An address that has been resolved to @symbol, and lies at @offset in @dso. */
struct resolved_address {
	uint64_t address, offset;
	struct dso *dso;
	/* The generated code of the process, or NULL. */
	struct dso *jit;
	const struct symbol *symbol;
};

/* Never returns NULL. The DSO owns the result, and caches it. */
const struct source_frames *source_frames_at(const struct resolved_address *resolved,
					     struct kernel_symbols *kernel,
					     struct symbol_set *symbols);

#endif
