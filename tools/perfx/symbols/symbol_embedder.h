/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What a recording needs to be read elsewhere, or later: the identity of each
 * mapped file, the vDSO, and the kernel symbols that its samples hit.
 *
 * Show the packer each batch of records, then write what it has gathered AHEAD
 * of that batch. Any prefix of the file then has all its symbols.
 */
#ifndef PERFX_SYMBOLS_SYMBOL_EMBEDDER_H
#define PERFX_SYMBOLS_SYMBOL_EMBEDDER_H

#include "symbols/mapped_file.h"

struct symbol_embedder_options {
	bool kernel;	      /* some event samples the kernel */
	bool no_build_ids;    /* -B: open no mapped file */
	bool no_cache_update; /* -N: write nothing under ~/.cache/perfx */
};

struct symbol_embedder;

/*
 * Call it during set-up. With @options->kernel it reads /proc/kallsyms, so that
 * this stays out of the bill, unless a copy cached since boot is still true.
 */
struct symbol_embedder *symbol_embedder_new(const struct symbol_embedder_options *options);
void symbol_embedder_free(struct symbol_embedder *embedder);

/* Why the kernel's symbols will be missing, naming the setting; or NULL. */
const char *symbol_embedder_warning(const struct symbol_embedder *embedder);

/*
 * The kernel and its modules as perf's MMAP records have them (pid -1), as
 * struct mapped_file. Empty if their addresses are hidden.
 */
const GArray *symbol_embedder_kernel_maps(const struct symbol_embedder *embedder);

/* Every user MMAP2, synthesized ones too. Only a file's first mapping makes system calls. */
void symbol_embedder_see_mapping(struct symbol_embedder *embedder, const struct mapped_file *file);
/*
 * A sample's address, call chain or branch addresses. User addresses and
 * PERF_CONTEXT_* marks are skipped. A few instructions for each that was seen before.
 */
void symbol_embedder_see_addresses(struct symbol_embedder *embedder, const uint64_t *addresses,
				   size_t count);

/* Whole carrier records, gathered since the last call and valid until the next; often empty. */
const GByteArray *symbol_embedder_take(struct symbol_embedder *embedder);

/* For a new output file: forgets what was written, so that it is written again. */
void symbol_embedder_restart(struct symbol_embedder *embedder);

/* For the BUILD_ID feature, which stock perf reads: the objects of the current file. */
typedef void (*build_id_visitor)(void *context, const char *path, const struct build_id *id,
				 bool kernel);
void symbol_embedder_each_build_id(const struct symbol_embedder *embedder, build_id_visitor visit,
				   void *context);

/* After the workload: copies to the cache the objects that only a container could reach. */
void symbol_embedder_finish(struct symbol_embedder *embedder);

#endif
