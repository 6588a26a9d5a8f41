// SPDX-License-Identifier: GPL-2.0
/* Mappings, and the look-up that every frame of every sample goes through. */
#include "symbols/demangle.h"
#include "symbols/internal.h"

#include <inttypes.h>
#include <stdio.h>

#define CACHE_BITS 15
#define GOLDEN_RATIO 0x9e3779b97f4a7c15ULL

struct cached_symbol {
	uint64_t address;
	uint64_t version;
	const struct symbol *symbol;
};

struct kept_symbol {
	struct symbol symbol;
	const char *raw_name;
	uint64_t start;
};

struct cached_symbol *symbol_cache_new(void)
{
	return g_new0(struct cached_symbol, 1 << CACHE_BITS);
}

static guint symbol_hash(const void *member)
{
	const struct kept_symbol *kept = member;

	return (kept->start + (uintptr_t)kept->symbol.object) * GOLDEN_RATIO >> 32;
}

static gboolean symbol_equal(const void *a, const void *b)
{
	const struct kept_symbol *first = a, *second = b;

	return first->start == second->start && first->raw_name == second->raw_name &&
	       first->symbol.object == second->symbol.object;
}

GHashTable *symbol_set_new(void)
{
	return g_hash_table_new_full(symbol_hash, symbol_equal, g_free, NULL);
}

void address_space_changed(struct address_space *space)
{
	space->version = ++space->symbolizer->last_version;
}

struct address_space *address_space_new(struct symbolizer *symbolizer, uint32_t pid)
{
	struct address_space *space = g_new0(struct address_space, 1);

	space->symbolizer = symbolizer;
	space->pid = pid;
	address_space_changed(space);
	return space;
}

struct address_space *address_space_fork(struct address_space *parent, uint32_t pid)
{
	struct address_space *child = g_memdup2(parent, sizeof(*parent));

	ranges_share(child->mappings);
	child->pid = pid;
	return child;
}

void address_space_free(struct address_space *space)
{
	if (space)
		ranges_release(space->mappings);
	g_free(space);
}

static bool is_kernel(const struct address_space *space)
{
	return space == space->symbolizer->kernel_space;
}

static struct source *unknown_in(const struct address_space *space)
{
	return is_kernel(space) ? space->symbolizer->unknown_in_kernel : space->symbolizer->unknown;
}

void address_space_map(struct address_space *space, const struct mapped_file *file)
{
	struct range range = { file->start, file->start + file->size, file->offset, NULL };
	struct source *source = is_kernel(space) ? kernel_source(space->symbolizer, file)
						 : user_source(space->symbolizer, file);

	/* Old versions of perf left the kernel's mapping empty, or let it wrap round. */
	if (range.end < range.start || (source->kind == OBJECT_KERNEL && !range.end))
		range.end = UINT64_MAX;
	range.target = source;
	if (source->object.kernel && !source->mapped.target)
		source->mapped = range;
	if (source->kind == OBJECT_VDSO)
		range.offset = 0;
	else if (source->kind != OBJECT_FILE)
		range.offset = range.start;
	ranges_put(&space->mappings, range);
	address_space_changed(space);
}

static const char *shown_name(struct symbolizer *symbolizer, const struct raw_symbol *raw)
{
	g_autofree char *plain = NULL;
	char address[sizeof("0x0123456789abcdef")];

	if (raw->source == symbolizer->unknown || raw->source == symbolizer->unknown_in_kernel)
		return raw->source->object.name;
	if (!raw->name) {
		snprintf(address, sizeof(address), "0x%016" PRIx64, raw->start);
		return g_string_chunk_insert(symbolizer->strings, address);
	}
	if (!symbolizer->options.no_demangle)
		plain = demangle(raw->name);
	return g_string_chunk_insert(symbolizer->strings, plain ? plain : raw->name);
}

static const struct symbol *keep(struct symbolizer *symbolizer, const struct raw_symbol *raw)
{
	struct kept_symbol wanted = { .symbol.object = &raw->source->object,
				      .raw_name = raw->name,
				      .start = raw->start };
	struct kept_symbol *kept = g_hash_table_lookup(symbolizer->symbols, &wanted);

	if (!kept) {
		kept = g_memdup2(&wanted, sizeof(wanted));
		kept->symbol.name = shown_name(symbolizer, raw);
		kept->symbol.known = raw->name != NULL;
		kept->symbol.id = g_hash_table_size(symbolizer->symbols);
		g_hash_table_add(symbolizer->symbols, kept);
	}
	return &kept->symbol;
}

struct location address_space_locate(struct address_space *space, uint64_t address)
{
	struct symbolizer *symbolizer = space->symbolizer;
	const struct named_code *code =
		is_kernel(space) ? kernel_named_code(symbolizer, address) : NULL;
	const struct range *mapping = ranges_find(space->mappings, address);
	uint64_t offset = mapping ? address - mapping->start + mapping->offset : address;
	struct raw_symbol raw = { .source = unknown_in(space) };

	if (code)
		raw = named_code_symbol(code, address);
	else if (mapping && is_kernel(space))
		raw = kernel_symbol(symbolizer, mapping->target, address);
	else if (mapping)
		raw = user_symbol(symbolizer, mapping->target, offset);
	if (mapping && !raw.name)
		raw.start = offset;
	if (raw.kept && !*raw.kept)
		*raw.kept = keep(symbolizer, &raw);
	return (struct location){ raw.kept ? *raw.kept : keep(symbolizer, &raw), raw.offset,
				  offset };
}

const struct symbol *address_space_symbol(struct address_space *space, uint64_t address)
{
	size_t index = (address + (space->version << 32)) * GOLDEN_RATIO >> (64 - CACHE_BITS);
	struct cached_symbol *cached = &space->symbolizer->cache[index];

	if (G_UNLIKELY(cached->address != address || cached->version != space->version))
		*cached = (struct cached_symbol){ address, space->version,
						  address_space_locate(space, address).symbol };
	return cached->symbol;
}

const struct object *address_space_object(struct address_space *space, uint64_t address)
{
	const struct named_code *code =
		is_kernel(space) ? kernel_named_code(space->symbolizer, address) : NULL;
	const struct range *mapping = ranges_find(space->mappings, address);
	const struct source *source = mapping ? mapping->target : unknown_in(space);

	return code ? &code->source->object : &source->object;
}
