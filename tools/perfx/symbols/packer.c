// SPDX-License-Identifier: GPL-2.0
#include "symbols/packer.h"

#include "base/clock.h"
#include "symbols/image.h"
#include "symbols/kallsyms.h"
#include "symbols/mapping.h"
#include "symbols/rescue.h"

#include <inttypes.h>
#include <linux/perf_event.h>
#include <string.h>
#include <sys/sysmacros.h>

#define RECENT_BITS 12

struct packed_file {
	struct file_name name;
	struct build_id build_id;
	bool contained;
	char path[];
};

struct packer {
	struct packer_options options;
	GByteArray *records;
	bool taken;

	GHashTable *files; /* struct packed_file */
	bool vdso_packed;
	struct rescue *rescue;

	struct kallsyms *kallsyms;
	GArray *modules;
	GArray *kernel_maps;
	uint64_t kernel_floor; /* the lowest address that may have a kernel symbol */
	uint64_t modules_checked_at;
	uint8_t *packed;     /* a flag for each entry of the table */
	GByteArray *symbols; /* a CARRIER_KERNEL_SYMBOLS in the making */
	uint64_t recent[1 << RECENT_BITS];
};

static void pack(struct packer *packer, uint16_t subtype, const void *payload, size_t size)
{
	if (packer->taken)
		g_byte_array_set_size(packer->records, 0);
	packer->taken = false;
	carrier_append(packer->records, subtype, CARRIED_VERSION, payload, size);
}

static void forget_symbols(struct packer *packer)
{
	g_free(packer->packed);
	packer->packed = packer->kallsyms ? g_malloc0(packer->kallsyms->table.count) : NULL;
	memset(packer->recent, 0, sizeof(packer->recent));
}

static void describe_kernel(struct packer *packer)
{
	const struct kernel_marks *marks = &packer->kallsyms->marks;
	struct mapped_file map = {
		.pid = UINT32_MAX,
		.start = marks->text ? marks->text : marks->stext,
		.path = marks->text ? KERNEL_OBJECT "_text" : KERNEL_OBJECT "_stext",
	};

	map.offset = map.start;
	map.size = (marks->etext ? marks->etext : UINT64_MAX) - map.start;
	g_array_set_size(packer->kernel_maps, 0);
	g_array_append_val(packer->kernel_maps, map);
	for (size_t i = 0; i < packer->modules->len; i++) {
		const struct kernel_module *module =
			&g_array_index(packer->modules, struct kernel_module, i);

		map = (struct mapped_file){ .pid = UINT32_MAX,
					    .start = module->start,
					    .size = module->size,
					    .path = module->name };
		/* The size counts the module's data too, which lies elsewhere. */
		if (i + 1 < packer->modules->len)
			map.size = MIN(map.size, module[1].start - module->start);
		g_array_append_val(packer->kernel_maps, map);
	}
}

/* Takes @modules. */
static void read_kernel(struct packer *packer, GArray *modules)
{
	struct kallsyms *kallsyms = kallsyms_running(modules, !packer->options.no_cache_update);

	if (!kallsyms) {
		g_array_unref(modules);
		return;
	}
	kallsyms_free(packer->kallsyms);
	g_clear_pointer(&packer->modules, g_array_unref);
	packer->kallsyms = kallsyms;
	packer->modules = modules;
	/* A module loaded later may lie below all of today's symbols. */
	packer->kernel_floor = MIN(kallsyms->table.entries[0].start, 1ULL << 63);
	describe_kernel(packer);
	forget_symbols(packer);
}

struct packer *packer_new(const struct packer_options *options)
{
	struct packer *packer = g_new0(struct packer, 1);

	packer->options = *options;
	packer->records = g_byte_array_new();
	packer->symbols = g_byte_array_new();
	packer->files = file_set_new(g_free);
	packer->kernel_maps = g_array_new(false, false, sizeof(struct mapped_file));
	packer->kernel_floor = UINT64_MAX;
	if (options->kernel)
		read_kernel(packer, running_modules());
	return packer;
}

void packer_free(struct packer *packer)
{
	if (!packer)
		return;
	rescue_free(packer->rescue);
	kallsyms_free(packer->kallsyms);
	g_clear_pointer(&packer->modules, g_array_unref);
	g_array_unref(packer->kernel_maps);
	g_hash_table_unref(packer->files);
	g_byte_array_unref(packer->symbols);
	g_byte_array_unref(packer->records);
	g_free(packer->packed);
	g_free(packer);
}

const char *packer_warning(const struct packer *packer)
{
	if (!packer->options.kernel || packer->kallsyms)
		return NULL;
	return "kernel samples will have no symbols, because /proc/kallsyms hides its addresses; 'sysctl kernel.kptr_restrict=0' shows them";
}

const GArray *packer_kernel_maps(const struct packer *packer)
{
	return packer->kernel_maps;
}

static struct image *open_inode(const char *path, const struct mapped_file *file)
{
	struct image *image = image_open(path);

	if (image && !image_is_inode(image, file->inode, file->generation))
		g_clear_pointer(&image, image_free);
	return image;
}

/* The very file that was mapped, though it be deleted or in another mount namespace. */
static struct image *open_mapped(const struct mapped_file *file, bool *contained)
{
	struct image *ours = open_inode(file->path, file), *theirs = NULL;
	g_autofree char *link = NULL, *target = NULL, *inside = NULL;

	/* Overlay file systems and btrfs report one device to perf and another to stat(). */
	if (ours && ours->status.st_dev == makedev(file->major, file->minor))
		return ours;
	link = g_strdup_printf("/proc/%u/map_files/%" PRIx64 "-%" PRIx64, file->pid, file->start,
			       file->start + file->size);
	target = g_file_read_link(link, NULL);
	if (target)
		theirs =
			g_str_equal(target, file->path) ? image_open(link) : open_inode(link, file);
	inside = g_strdup_printf("/proc/%u/root%s", file->pid, file->path);
	if (!theirs)
		theirs = open_inode(inside, file);
	if (!theirs)
		return ours;
	*contained = !ours || ours->status.st_dev != theirs->status.st_dev;
	image_free(ours);
	return theirs;
}

static void pack_identity(struct packer *packer, const struct mapped_file *file,
			  struct packed_file *packed)
{
	g_autoptr(GByteArray) payload = g_byte_array_new();
	struct carried_object object = { .key = packed->name.key };
	struct image *image = open_mapped(file, &packed->contained);

	if (image) {
		packed->build_id = image->build_id;
		object.identity.build_id = image->build_id;
		object.identity.size = image->status.st_size;
		object.identity.modified_ns = timespec_ns(image->status.st_mtim);
		object.identity.code_bias = image_code_bias(image);
	}
	g_byte_array_append(payload, (const guint8 *)&object, sizeof(object));
	g_byte_array_append(payload, (const guint8 *)file->path, strlen(file->path) + 1);
	pack(packer, CARRIER_OBJECT_ID, payload->data, payload->len);

	packed->contained &= packed->build_id.size && !packer->options.no_cache_update;
	if (packed->contained)
		rescue_hold(&packer->rescue, file, image);
	else
		image_free(image);
}

static void pack_vdso(struct packer *packer)
{
	size_t size;
	const void *image = running_vdso(&size);

	packer->vdso_packed = true;
	if (image && size <= CARRIER_PAYLOAD_MAX)
		pack(packer, CARRIER_VDSO, image, size);
}

void packer_see_mapping(struct packer *packer, const struct mapped_file *file)
{
	struct file_name name = mapping_name(file);
	struct packed_file *packed;

	if (!packer->vdso_packed && !strcmp(file->path, VDSO_OBJECT))
		pack_vdso(packer);
	if (file->data || packer->options.no_build_ids)
		return;
	packed = g_hash_table_lookup(packer->files, &name);
	if (!packed) {
		size_t path_size = strlen(file->path) + 1;

		if (mapping_kind(file) != OBJECT_FILE || path_size > PATH_MAX)
			return;
		packed = g_malloc0(sizeof(*packed) + path_size);
		packed->name = name;
		packed->name.path = memcpy(packed->path, file->path, path_size);
		packed->build_id = file->build_id;
		g_hash_table_add(packer->files, packed);
		if (!file->build_id.size)
			pack_identity(packer, file, packed);
	}
	if (packed->contained)
		rescue_see_mapping(packer->rescue, file);
}

static void flush_symbols(struct packer *packer)
{
	if (packer->symbols->len)
		pack(packer, CARRIER_KERNEL_SYMBOLS, packer->symbols->data, packer->symbols->len);
	g_byte_array_set_size(packer->symbols, 0);
}

static void pack_symbol(struct packer *packer, const struct symtab_entry *entry)
{
	const struct symtab *table = &packer->kallsyms->table;
	const char *name, *module;
	struct carried_symbol symbol;

	if (!entry || packer->packed[entry - table->entries])
		return;
	packer->packed[entry - table->entries] = true;
	name = symtab_string(table, entry->name);
	module = kallsyms_module(packer->kallsyms, entry);
	symbol = (struct carried_symbol){ entry->start, entry->size,
					  sizeof(symbol) + strlen(name) + strlen(module) + 2 };
	if (packer->symbols->len + symbol.entry_size > CARRIER_PAYLOAD_MAX)
		flush_symbols(packer);
	g_byte_array_append(packer->symbols, (const guint8 *)&symbol, sizeof(symbol));
	g_byte_array_append(packer->symbols, (const guint8 *)name, strlen(name) + 1);
	g_byte_array_append(packer->symbols, (const guint8 *)module, strlen(module) + 1);
}

/* The one case where kallsyms is read while the workload runs: a module has come. */
static void follow_modules(struct packer *packer)
{
	uint64_t now = clock_ns(CLOCK_MONOTONIC);
	g_autoptr(GArray) modules = NULL;

	if (packer->modules_checked_at && now - packer->modules_checked_at < NS_PER_S)
		return;
	packer->modules_checked_at = now;
	modules = running_modules();
	if (modules->len != packer->modules->len ||
	    (modules->len && memcmp(modules->data, packer->modules->data,
				    modules->len * sizeof(struct kernel_module)) != 0))
		read_kernel(packer, g_steal_pointer(&modules));
}

static G_GNUC_NO_INLINE void see_new_address(struct packer *packer, uint64_t address)
{
	const struct symtab_entry *entry = symtab_find(&packer->kallsyms->table, address);

	if (!entry) {
		follow_modules(packer);
		entry = symtab_find(&packer->kallsyms->table, address);
	}
	pack_symbol(packer, entry);
	/* A call that never returns can be the last instruction of its function. */
	if (!entry || entry->start == address)
		pack_symbol(packer, symtab_find(&packer->kallsyms->table, address - 1));
}

void packer_see_addresses(struct packer *packer, const uint64_t *addresses, size_t count)
{
	if (G_UNLIKELY(packer->rescue))
		rescue_see_addresses(packer->rescue, addresses, count);
	for (size_t i = 0; i < count; i++) {
		uint64_t address = addresses[i];
		uint64_t *recent;

		if (address < packer->kernel_floor || address >= (uint64_t)PERF_CONTEXT_MAX)
			continue;
		recent = &packer->recent[(address ^ address >> RECENT_BITS) % (1 << RECENT_BITS)];
		if (*recent != address) {
			*recent = address;
			see_new_address(packer, address);
		}
	}
}

const GByteArray *packer_take(struct packer *packer)
{
	flush_symbols(packer);
	if (packer->taken)
		g_byte_array_set_size(packer->records, 0);
	packer->taken = true;
	return packer->records;
}

void packer_restart(struct packer *packer)
{
	packer->vdso_packed = false;
	g_hash_table_remove_all(packer->files);
	forget_symbols(packer);
}

static void visit_if_known(build_id_visitor visit, void *context, const char *path,
			   struct build_id id, bool kernel)
{
	if (id.size)
		visit(context, path, &id, kernel);
}

void packer_each_build_id(const struct packer *packer, build_id_visitor visit, void *context)
{
	const struct packed_file *file;
	GHashTableIter files;
	const void *vdso;
	size_t size;

	if (packer->options.no_build_ids)
		return;
	for (size_t i = 0; i < packer->kernel_maps->len; i++) {
		const char *path =
			i ? g_array_index(packer->kernel_maps, struct mapped_file, i).path
			  : KERNEL_OBJECT;

		visit_if_known(visit, context, path, running_build_id(path), true);
	}
	g_hash_table_iter_init(&files, packer->files);
	while (g_hash_table_iter_next(&files, (void **)&file, NULL))
		visit_if_known(visit, context, file->path, file->build_id, false);
	vdso = packer->vdso_packed ? running_vdso(&size) : NULL;
	if (vdso) {
		struct image *image = image_from_memory(vdso, size);

		if (image)
			visit_if_known(visit, context, VDSO_OBJECT, image->build_id, false);
		image_free(image);
	}
}

void packer_finish(struct packer *packer)
{
	if (packer->rescue)
		rescue_store(packer->rescue);
}
