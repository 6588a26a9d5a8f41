// SPDX-License-Identifier: GPL-2.0
#include "symbols/address_space.h"

#include "symbols/kernel.h"
#include "symbols/symbol_set.h"
#include "symbols/user.h"

#define CACHE_BITS 15
#define GOLDEN_RATIO 0x9e3779b97f4a7c15ULL

struct cached_symbol {
	uint64_t address;
	uint64_t version;
	const struct symbol *symbol;
};

struct address_spaces {
	struct dsos *dsos;
	struct kernel_symbols *kernel;
	struct symbol_set *symbols;
	struct address_space *kernel_space;
	/* What an address outside every mapping resolves to. */
	struct dso *unknown, *unknown_in_kernel;
	uint64_t last_version;
	struct cached_symbol cache[1 << CACHE_BITS];
};

struct address_space {
	struct address_spaces *all;
	struct ranges *mappings; /* of struct dso */
	/* Spaces with the same version resolve every address alike, and so share cache entries. */
	uint64_t version;
};

struct address_spaces *address_spaces_new(struct dsos *dsos, struct kernel_symbols *kernel)
{
	struct address_spaces *all = g_new0(struct address_spaces, 1);

	all->dsos = dsos;
	all->kernel = kernel;
	all->symbols = symbol_set_new(!dsos->options.no_demangle);
	all->kernel_space = address_space_new(all);
	all->unknown =
		dsos_get(dsos, (struct file_name){ .path = "[unknown]" }, OBJECT_OPAQUE, NULL);
	/* The inode is made up, so that this DSO's key differs from the other's. */
	all->unknown_in_kernel =
		dsos_get(dsos, (struct file_name){ .path = "[unknown]", .key.inode = 1 },
			 OBJECT_MODULE, NULL);
	all->unknown->unmapped = all->unknown_in_kernel->unmapped = true;
	return all;
}

void address_spaces_free(struct address_spaces *all)
{
	address_space_free(all->kernel_space);
	symbol_set_free(all->symbols);
	g_free(all);
}

struct address_space *address_spaces_kernel(struct address_spaces *all)
{
	return all->kernel_space;
}

void address_space_changed(struct address_space *space)
{
	space->version = ++space->all->last_version;
}

struct address_space *address_space_new(struct address_spaces *all)
{
	struct address_space *space = g_new0(struct address_space, 1);

	space->all = all;
	address_space_changed(space);
	return space;
}

struct address_space *address_space_fork(struct address_space *parent)
{
	struct address_space *child = g_memdup2(parent, sizeof(*parent));

	ranges_share(child->mappings);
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
	return space == space->all->kernel_space;
}

static struct dso *unknown_in(const struct address_space *space)
{
	return is_kernel(space) ? space->all->unknown_in_kernel : space->all->unknown;
}

void address_space_map(struct address_space *space, const struct mapped_file *file)
{
	struct range range = { file->start, file->start + file->size, file->offset, NULL };
	struct dso *dso = is_kernel(space) ? kernel_dso(space->all->kernel, file)
					   : user_dso(space->all->dsos, file);

	/* Old versions of perf left the kernel's mapping empty, or let it wrap round. */
	if (range.end < range.start || (dso->kind == OBJECT_KERNEL && !range.end))
		range.end = UINT64_MAX;
	range.target = dso;
	if (dso->object.kernel && !dso->mapped.target)
		dso->mapped = range;
	if (dso->kind == OBJECT_VDSO)
		range.offset = 0;
	else if (dso->kind != OBJECT_FILE)
		range.offset = range.start;
	ranges_put(&space->mappings, range);
	address_space_changed(space);
}

struct location address_space_locate(struct address_space *space, uint64_t address)
{
	const struct named_code *code =
		is_kernel(space) ? kernel_named_code(space->all->kernel, address) : NULL;
	const struct range *mapping = ranges_find(space->mappings, address);
	uint64_t offset = mapping ? address - mapping->start + mapping->offset : address;
	struct raw_symbol raw = { .dso = unknown_in(space) };

	if (code)
		raw = named_code_symbol(code, address);
	else if (mapping && is_kernel(space))
		raw = kernel_symbol(space->all->kernel, mapping->target, address);
	else if (mapping)
		raw = user_symbol(mapping->target, offset);
	if (mapping && !raw.name)
		raw.start = offset;
	return (struct location){ symbol_set_intern(space->all->symbols, &raw), raw.offset,
				  offset };
}

const struct symbol *address_space_symbol(struct address_space *space, uint64_t address)
{
	size_t index = (address + (space->version << 32)) * GOLDEN_RATIO >> (64 - CACHE_BITS);
	struct cached_symbol *cached = &space->all->cache[index];

	if (G_UNLIKELY(cached->address != address || cached->version != space->version))
		*cached = (struct cached_symbol){ address, space->version,
						  address_space_locate(space, address).symbol };
	return cached->symbol;
}

const struct object *address_space_object(struct address_space *space, uint64_t address)
{
	const struct named_code *code =
		is_kernel(space) ? kernel_named_code(space->all->kernel, address) : NULL;
	const struct range *mapping = ranges_find(space->mappings, address);
	const struct dso *dso = mapping ? mapping->target : unknown_in(space);

	return code ? &code->dso->object : &dso->object;
}

struct dso *address_space_dso(const struct address_space *space, uint64_t address, uint64_t *offset)
{
	const struct range *mapping = ranges_find(space->mappings, address);

	if (!mapping)
		return NULL;
	*offset = address - mapping->start + mapping->offset;
	return mapping->target;
}

const char *address_space_arch(const struct address_space *space)
{
	return space->all->dsos->system->arch;
}
