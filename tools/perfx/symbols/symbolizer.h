/* SPDX-License-Identifier: GPL-2.0 */
/*
 * From a recorded address to a name.
 *
 * The caller keeps the task tree, with one struct address_space for each
 * process, and passes on what the file says about objects. Nothing is read from
 * disk until an address in it is looked up, and nothing from the network at all.
 * An object that cannot be shown to be the recorded one lends no symbols.
 *
 * Names are raw bytes from other people's files: escape them to print them.
 */
#ifndef PERFX_SYMBOLS_SYMBOLIZER_H
#define PERFX_SYMBOLS_SYMBOLIZER_H

#include "base/error.h"
#include "perfdata/carrier.h"
#include "symbols/build_id.h"

#include <stdint.h>
#include <time.h>

/* Owned by the symbolizer. Two objects can have one name: group by the name's pointer. */
struct object {
	const char *path; /* "/usr/lib/libc.so.6"; interned */
	const char *name; /* as perf shows it: "libc.so.6", "[kernel.kallsyms]"; interned */
	bool kernel;
};

/* Owned by the symbolizer, which gives the same pointer for the same symbol. */
struct symbol {
	/* All addresses outside any mapping share a symbol and an object, both named "[unknown]".
	 */
	const struct object *object;
	const char *name; /* demangled; if not @known, the address as "0x%016x" */
	uint32_t id;	  /* counts up from 0, in order of first look-up */
	bool known;
};

/* An MMAP or MMAP2 record. Leave what the record does not have at zero. */
struct mapped_file {
	uint32_t pid;
	uint64_t start;
	uint64_t size;
	uint64_t offset;
	const char *path;
	uint32_t major;
	uint32_t minor;
	uint64_t inode;
	uint64_t generation; /* ino_generation */
	struct build_id build_id;
	bool data; /* PERF_RECORD_MISC_MMAP_DATA */
};

/* All may be left zero. The strings are copied. */
struct symbolizer_options {
	const char *symfs;	    /* --symfs */
	const char *kallsyms;	    /* --kallsyms */
	const char *vmlinux;	    /* -k, --vmlinux */
	bool no_demangle;	    /* --no-demangle */
	struct timespec written_at; /* the recording's st_mtim, if it is a regular file */
};

struct symbolizer;
struct address_space;

/* Fails if a path in @options cannot be read. */
struct symbolizer *symbolizer_new(const struct symbolizer_options *options, GError **error);
/* Free its address spaces first. */
void symbolizer_free(struct symbolizer *symbolizer);

/* The file's HOSTNAME, OSRELEASE and ARCH features, as soon as known; each may be NULL. */
void symbolizer_set_machine(struct symbolizer *symbolizer, const char *hostname,
			    const char *release, const char *arch);
/* An entry of the BUILD_ID feature, or a HEADER_BUILD_ID record. */
void symbolizer_add_build_id(struct symbolizer *symbolizer, const char *path,
			     const struct build_id *id);
/*
 * Any carrier, in file order; those of other subjects are ignored. The recorder
 * writes each ahead of the records that need it, so one pass is enough.
 */
bool symbolizer_add_embedded(struct symbolizer *symbolizer, const struct carrier *carrier,
			     GError **error);
/* A PERF_RECORD_KSYMBOL that registers a symbol. */
void symbolizer_add_ksymbol(struct symbolizer *symbolizer, uint64_t address, uint32_t size,
			    const char *name);

/* The host kernel's space, for MMAP records and addresses in kernel mode. Not a new reference. */
struct address_space *symbolizer_kernel(struct symbolizer *symbolizer);

/* One sentence for each object that was looked in and had no symbols to give, saying why. */
const GPtrArray *symbolizer_warnings(const struct symbolizer *symbolizer);

/* An empty space: for a process first seen, and after an exec. */
struct address_space *address_space_new(struct symbolizer *symbolizer, uint32_t pid);
/* A copy for a child process, in constant time. Threads share their process's space. */
struct address_space *address_space_fork(struct address_space *parent, uint32_t pid);
void address_space_free(struct address_space *space);
/* Replaces whatever it overlaps, in logarithmic time. */
void address_space_map(struct address_space *space, const struct mapped_file *file);

/* Never NULL. An address seen lately costs one probe of a cache. */
const struct symbol *address_space_symbol(struct address_space *space, uint64_t address);
/* The object alone, which reads no file. Never NULL. */
const struct object *address_space_object(struct address_space *space, uint64_t address);

struct location {
	const struct symbol *symbol;
	uint64_t symbol_offset; /* 0 if the symbol is not known */
	uint64_t object_offset; /* in the file; for the kernel and JIT code, the address itself */
};

/* As address_space_symbol(), with the offsets that 'script' prints. */
struct location address_space_locate(struct address_space *space, uint64_t address);

#endif
