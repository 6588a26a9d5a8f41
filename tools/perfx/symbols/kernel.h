/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The symbols of the kernel, its modules and BPF programs. A perfx recording embeds those that it
 * needs. For stock perf's recordings they come from kallsyms or a vmlinux, but only from one that
 * is shown to belong to the recorded kernel.
 */
#ifndef PERFX_SYMBOLS_KERNEL_H
#define PERFX_SYMBOLS_KERNEL_H

#include "symbols/dso.h"

struct kernel_symbols;

/* Both arguments are borrowed. The build IDs in kernel mappings are added to @system. */
struct kernel_symbols *kernel_symbols_new(struct dsos *dsos, struct recorded_system *system);
void kernel_symbols_free(struct kernel_symbols *kernel);

/* Returns the DSO that a kernel-mode mapping refers to: the kernel itself or a module. */
struct dso *kernel_dso(struct kernel_symbols *kernel, const struct mapped_file *file);
/* Reads a CARRIER_KERNEL_SYMBOLS. If it is damaged, @payload fails; earlier entries are kept. */
void kernel_add_embedded(struct kernel_symbols *kernel, struct cursor *payload);
/* Adds the symbol of a PERF_RECORD_KSYMBOL. */
void kernel_add_ksymbol(struct kernel_symbols *kernel, uint64_t address, uint32_t size,
			const char *name);

/* Looks @address up among the symbols that those two functions added. Returns NULL if it is not. */
const struct named_code *kernel_named_code(const struct kernel_symbols *kernel, uint64_t address);
/* Looks @address of @dso up in kallsyms or the vmlinux, which the first call loads. */
struct raw_symbol kernel_symbol(struct kernel_symbols *kernel, struct dso *dso, uint64_t address);
/* Returns the recorded kernel's vmlinux, or NULL. Turns *@address into an address of that file. */
struct image *kernel_vmlinux(struct kernel_symbols *kernel, uint64_t *address);

#endif
