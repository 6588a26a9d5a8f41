/* SPDX-License-Identifier: GPL-2.0 */
/* Shared by the files that implement symbolizer.h and unwind.h, and by nobody else. */
#ifndef PERFX_SYMBOLS_INTERNAL_H
#define PERFX_SYMBOLS_INTERNAL_H

#include "symbols/image.h"
#include "symbols/kallsyms.h"
#include "symbols/mapping.h"
#include "symbols/ranges.h"

/* An object, with what has been read of it so far. */
struct source {
	struct file_name name;
	struct object object;
	enum object_kind kind;
	uint32_t pid; /* the last process to map it */

	bool opened;
	struct image *image; /* the recorded file itself, or NULL */
	struct file_identity identity;
	bool debug_opened;
	struct image *debug;
	GHashTable *frame_rules;

	bool loaded;
	struct symtab symbols;
	const struct symbol **kept; /* for each of a file's @symbols, once it is looked up */
	struct symtab stubs;
	struct ranges *jitted; /* of struct named_code */
	/* For the kernel and modules: where it was mapped, and what to add to look it up. */
	struct range mapped;
	uint64_t shift;
	bool unlisted; /* the listing has another module of this name, or none */
};

/* Code that the recording or a JIT names directly. */
struct named_code {
	struct source *source;
	const char *name;
	uint64_t start;
};

struct kernel_symbols {
	const char *mark; /* the symbol whose address the kernel's mapping states */
	struct source *source;
	bool embedded;			/* the recording brings all that it needs */
	struct ranges *embedded_code;	/* of struct named_code */
	struct ranges *registered_code; /* from PERF_RECORD_KSYMBOL */
	struct kallsyms *listing;
	bool listing_is_running;
};

struct cached_symbol;

struct symbolizer {
	struct symbolizer_options options;
	const char *hostname;
	const char *release;
	const char *arch;

	GStringChunk *strings;
	GPtrArray *allocations;
	GPtrArray *warnings;
	GHashTable *sources;
	GHashTable *identities; /* struct known_file, from the packer */
	GHashTable *build_ids;	/* path -> struct build_id, from perf's header */
	GHashTable *symbols;
	GBytes *vdso;
	struct source *unknown, *unknown_in_kernel;
	struct address_space *kernel_space;
	struct kernel_symbols kernel;
	struct cached_symbol *cache;
	uint64_t last_version;
};

struct known_file {
	struct file_name name;
	struct file_identity identity;
};

struct address_space {
	struct symbolizer *symbolizer;
	struct ranges *mappings; /* of struct source */
	uint64_t version;	 /* spaces with one version give the same answers */
	uint32_t pid;
};

/* A symbol as its source spells it. */
struct raw_symbol {
	struct source *source;
	const char *name; /* NULL if none is known; lives as long as the symbolizer */
	uint64_t start;
	uint64_t offset;
	const struct symbol **kept; /* where to remember its struct symbol, or NULL */
};

/* symbolizer.c */
const char *symbolizer_intern(struct symbolizer *symbolizer, const char *text);
void symbolizer_warn(struct symbolizer *symbolizer, const char *format, ...) G_GNUC_PRINTF(2, 3);
/* Made on first use. @shown is the object's name, if that is not the end of its path. */
struct source *symbolizer_source(struct symbolizer *symbolizer, struct file_name name,
				 enum object_kind kind, const char *shown);
void symbolizer_name_code(struct symbolizer *symbolizer, struct ranges **set,
			  struct named_code code, uint64_t size);
/* Each is true unless the recording says otherwise. */
bool recorded_on_this_host(const struct symbolizer *symbolizer);
bool recorded_on_this_release(const struct symbolizer *symbolizer);

/* address_space.c */
struct cached_symbol *symbol_cache_new(void);
GHashTable *symbol_set_new(void);
void address_space_changed(struct address_space *space);

/* search.c: each looks on disk once, and is NULL if there is no such file. */
struct image *source_image(struct symbolizer *symbolizer, struct source *source);
struct image *source_debug_image(struct symbolizer *symbolizer, struct source *source);
/* The link-time address of an @offset in the file. */
bool source_address(struct symbolizer *symbolizer, struct source *source, uint64_t offset,
		    uint64_t *address);
/* The kernel's ELF file with that build ID, or NULL. */
struct image *find_vmlinux(struct symbolizer *symbolizer, const struct build_id *id);

/* user.c: @offset is in the file, or for JIT code the address. */
struct raw_symbol user_symbol(struct symbolizer *symbolizer, struct source *source,
			      uint64_t offset);
struct source *user_source(struct symbolizer *symbolizer, const struct mapped_file *file);

/* jit.c */
void jit_load(struct symbolizer *symbolizer, struct source *source);

/* kernel.c */
struct source *kernel_source(struct symbolizer *symbolizer, const struct mapped_file *file);
const struct named_code *kernel_named_code(const struct symbolizer *symbolizer, uint64_t address);
struct raw_symbol kernel_symbol(struct symbolizer *symbolizer, struct source *source,
				uint64_t address);
void kernel_add_embedded(struct symbolizer *symbolizer, struct cursor *payload);

static inline struct raw_symbol named_code_symbol(const struct named_code *code, uint64_t address)
{
	return (struct raw_symbol){ code->source, code->name, code->start, address - code->start,
				    NULL };
}

/* Nameless if @table has nothing at @address. */
static inline struct raw_symbol table_symbol(struct source *source, const struct symtab *table,
					     uint64_t address)
{
	const struct symtab_entry *entry = symtab_find(table, address);

	if (!entry)
		return (struct raw_symbol){ .source = source };
	return (struct raw_symbol){ source, symtab_string(table, entry->name), entry->start,
				    address - entry->start,
				    table == &source->symbols && source->kept
					    ? &source->kept[entry - table->entries]
					    : NULL };
}

#endif
