/* SPDX-License-Identifier: GPL-2.0 */
/* The kernel's functions, from /proc/kallsyms or a copy of it. */
#ifndef PERFX_SYMBOLS_KALLSYMS_H
#define PERFX_SYMBOLS_KALLSYMS_H

#include "base/error.h"
#include "symbols/build_id.h"
#include "symbols/symtab.h"

#define KERNEL_OBJECT "[kernel.kallsyms]"

/* The symbols by which perf describes the kernel's mapping; 0 where one is not listed. */
struct kernel_marks {
	uint64_t text;
	uint64_t stext;
	uint64_t etext;
	uint64_t edata;
};

struct kallsyms {
	struct symtab table; /* empty if the addresses are hidden */
	struct kernel_marks marks;
	GBytes *entries;
	GBytes *strings;
};

struct kallsyms *kallsyms_read(const char *path, GError **error);
void kallsyms_free(struct kallsyms *kallsyms);
/* "[ext4]", "[bpf]", or "" for the kernel itself. */
const char *kallsyms_module(const struct kallsyms *kallsyms, const struct symtab_entry *entry);

struct kernel_module {
	uint64_t start;
	uint64_t size;
	char name[64]; /* "[ext4]" */
};

/* struct kernel_module, for each that is loaded and whose address is not hidden. */
GArray *running_modules(void);
/* Of KERNEL_OBJECT, or of a module by its name in brackets. */
struct build_id running_build_id(const char *object);

/*
 * The running kernel's symbols, from the cache if that is still true; otherwise
 * it reads them, and with @update caches them. NULL if their addresses are hidden.
 */
struct kallsyms *kallsyms_running(const GArray *modules, bool update);

#endif
