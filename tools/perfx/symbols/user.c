// SPDX-License-Identifier: GPL-2.0
/* The symbols of what processes map. */
#include "symbols/elf_symbols.h"
#include "symbols/internal.h"

#include <stdio.h>

struct source *user_source(struct symbolizer *symbolizer, const struct mapped_file *file)
{
	enum object_kind kind = mapping_kind(file);
	struct file_name name = mapping_name(file);
	char map_path[32], map_name[32];
	const char *shown = NULL;
	struct source *source;

	if (kind == OBJECT_JIT) {
		snprintf(map_path, sizeof(map_path), "/tmp/perf-%u.map", file->pid);
		snprintf(map_name, sizeof(map_name), "[JIT] tid %u", file->pid);
		name = (struct file_name){ .path = map_path };
		shown = map_name;
	} else if (kind == OBJECT_VDSO) {
		/* A 32-bit process has another vDSO than the one that was recorded. */
		name = (struct file_name){ .path = VDSO_OBJECT,
					   .key.inode = file->start <= UINT32_MAX };
	} else if (kind == OBJECT_OPAQUE && g_str_has_prefix(file->path, "//")) {
		shown = file->path + 2;
	}
	source = symbolizer_source(symbolizer, name, kind, shown);
	source->pid = file->pid;
	return source;
}

static void take_table(struct source *source, const struct image *image, const char *section)
{
	if (source->symbols.count || !image)
		return;
	g_free((void *)source->symbols.entries);
	source->symbols = elf_symbols_read(image, section);
}

static void load_elf(struct symbolizer *symbolizer, struct source *source)
{
	const struct image *image = source_image(symbolizer, source);

	take_table(source, image, ".symtab");
	if (!source->symbols.count)
		take_table(source, source_debug_image(symbolizer, source), ".symtab");
	take_table(source, image, ".dynsym");
	source->kept = g_new0(const struct symbol *, source->symbols.count);
	if (image)
		source->stubs = elf_plt_read(image, &source->symbols);
}

struct raw_symbol user_symbol(struct symbolizer *symbolizer, struct source *source, uint64_t offset)
{
	bool elf = source->kind == OBJECT_FILE || source->kind == OBJECT_VDSO;
	struct raw_symbol raw = { .source = source };
	const struct range *jitted;
	uint64_t address;

	if (!source->loaded && elf)
		load_elf(symbolizer, source);
	if (!source->loaded && source->kind == OBJECT_JIT)
		jit_load(symbolizer, source);
	source->loaded |= !source->object.kernel;

	jitted = ranges_find(source->jitted, offset);
	if (jitted)
		return named_code_symbol(jitted->target, offset);
	if (!elf || !source_address(symbolizer, source, offset, &address))
		return raw;
	raw = table_symbol(source, &source->stubs, address);
	return raw.name ? raw : table_symbol(source, &source->symbols, address);
}
