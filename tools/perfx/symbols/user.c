// SPDX-License-Identifier: GPL-2.0
#include "symbols/user.h"

#include "symbols/elf_symbols.h"
#include "symbols/jit.h"
#include "symbols/search.h"

#include <stdio.h>

struct dso *user_dso(struct dsos *dsos, const struct mapped_file *file)
{
	enum object_kind kind = mapping_kind(file);
	struct file_name name = mapping_name(file);
	char map_path[32], map_name[32];
	const char *shown = NULL;
	struct dso *dso;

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
	dso = dsos_get(dsos, name, kind, shown);
	dso->pid = file->pid;
	return dso;
}

static void take_table(struct dso *dso, const struct image *image, const char *section)
{
	if (dso->symbols.count || !image)
		return;
	g_free((void *)dso->symbols.entries);
	dso->symbols = elf_symbols_read(image, section);
}

static void load_elf(struct dso *dso)
{
	const struct image *image = dso_image(dso);

	take_table(dso, image, ".symtab");
	if (!dso->symbols.count)
		take_table(dso, dso_debug_image(dso), ".symtab");
	take_table(dso, image, ".dynsym");
	dso->interned = g_new0(const struct symbol *, dso->symbols.count);
	if (image)
		dso->stubs = elf_plt_read(image, &dso->symbols);
}

struct raw_symbol user_symbol(struct dso *dso, uint64_t offset)
{
	bool elf = dso->kind == OBJECT_FILE || dso->kind == OBJECT_VDSO;
	struct raw_symbol raw = { .dso = dso };
	const struct range *jitted;
	uint64_t address;

	if (!dso->loaded && elf)
		load_elf(dso);
	if (!dso->loaded && dso->kind == OBJECT_JIT)
		jit_load(dso);
	dso->loaded |= !dso->object.kernel;

	jitted = ranges_find(dso->jitted, offset);
	if (jitted)
		return named_code_symbol(jitted->target, offset);
	if (!elf || !dso_address(dso, offset, &address))
		return raw;
	raw = table_symbol(dso, &dso->stubs, address);
	return raw.name ? raw : table_symbol(dso, &dso->symbols, address);
}
