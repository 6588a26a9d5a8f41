// SPDX-License-Identifier: GPL-2.0
/*
 * Kernel symbols. A perfx recording brings its own. For stock perf's they come
 * from a listing or a vmlinux, but only one that is shown to be the recorded kernel.
 */
#include "symbols/elf_symbols.h"
#include "symbols/internal.h"

#include <string.h>

static struct source *module_source(struct symbolizer *symbolizer, const char *path,
				    const char *shown)
{
	return symbolizer_source(symbolizer, (struct file_name){ .path = path }, OBJECT_MODULE,
				 shown);
}

struct source *kernel_source(struct symbolizer *symbolizer, const struct mapped_file *file)
{
	const char *base = strrchr(file->path, '/');
	const char *extension = base ? strstr(base, ".ko") : NULL;
	struct kernel_symbols *kernel = &symbolizer->kernel;
	g_autofree char *shown = NULL;
	struct source *source;

	if (g_str_has_prefix(file->path, KERNEL_OBJECT)) {
		kernel->mark = symbolizer_intern(symbolizer, file->path + strlen(KERNEL_OBJECT));
		source = kernel->source;
	} else if (extension) {
		shown = g_strdup_printf("[%.*s]", (int)(extension - base - 1), base + 1);
		source = module_source(symbolizer, file->path, g_strdelimit(shown, "-", '_'));
	} else if (base || *file->path == '[') {
		source = module_source(symbolizer, file->path, NULL);
	} else {
		/* An entry trampoline: more of the kernel's text, mapped a second time. */
		return kernel->source;
	}
	if (file->build_id.size)
		symbolizer_add_build_id(symbolizer, source->name.path, &file->build_id);
	return source;
}

void kernel_add_embedded(struct symbolizer *symbolizer, struct cursor *payload)
{
	struct kernel_symbols *kernel = &symbolizer->kernel;

	kernel->embedded = true;
	while (cursor_left(payload)) {
		struct embedded_symbol symbol;
		struct named_code code;
		struct cursor names;
		const char *module;

		cursor_copy(payload, &symbol, sizeof(symbol));
		names = cursor_split(payload, (uint64_t)symbol.entry_size - sizeof(symbol));
		code.start = symbol.start;
		code.name = cursor_string(&names);
		module = cursor_string(&names);
		if (names.fault)
			cursor_reject(payload, "a kernel symbol's name has no end");
		if (payload->fault)
			break;
		code.source = *module ? module_source(symbolizer, module, NULL) : kernel->source;
		symbolizer_name_code(symbolizer, &kernel->embedded_code, code, symbol.size);
	}
	address_space_changed(symbolizer->kernel_space);
}

void symbolizer_add_ksymbol(struct symbolizer *symbolizer, uint64_t address, uint32_t size,
			    const char *name)
{
	struct named_code code = { module_source(symbolizer, name, NULL), name, address };

	symbolizer_name_code(symbolizer, &symbolizer->kernel.registered_code, code, size);
	address_space_changed(symbolizer->kernel_space);
}

const struct named_code *kernel_named_code(const struct symbolizer *symbolizer, uint64_t address)
{
	const struct range *range = ranges_find(symbolizer->kernel.registered_code, address);

	if (!range)
		range = ranges_find(symbolizer->kernel.embedded_code, address);
	return range ? range->target : NULL;
}

static const struct build_id *recorded_id(const struct symbolizer *symbolizer,
					  const struct source *source)
{
	return g_hash_table_lookup(symbolizer->build_ids, source->name.path);
}

/* Each boot may put the kernel elsewhere: @mark_there is where the symbols have its mark. */
static void set_shift(struct kernel_symbols *kernel, uint64_t mark_there)
{
	uint64_t mark_recorded = kernel->source->mapped.offset;

	kernel->source->shift = mark_there && mark_recorded ? mark_there - mark_recorded : 0;
}

static bool use_listing(struct kernel_symbols *kernel, struct kallsyms *listing)
{
	if (!listing || !listing->table.count) {
		kallsyms_free(listing);
		return false;
	}
	kernel->listing = listing;
	set_shift(kernel,
		  g_strcmp0(kernel->mark, "_stext") ? listing->marks.text : listing->marks.stext);
	return true;
}

static bool use_vmlinux(struct kernel_symbols *kernel, struct image *image)
{
	if (!image)
		return false;
	kernel->source->image = image;
	kernel->source->symbols = elf_symbols_read(image, ".symtab");
	set_shift(kernel, elf_symbol_value(image, kernel->mark ? kernel->mark : "_text"));
	return kernel->source->symbols.count;
}

/* With no build ID to go by, the running kernel must lie exactly where the recorded one did. */
static bool lies_as_recorded(const struct symbolizer *symbolizer)
{
	const struct kernel_symbols *kernel = &symbolizer->kernel;
	const struct range *mapped = &kernel->source->mapped;

	return mapped->offset && !kernel->source->shift &&
	       (mapped->end == kernel->listing->marks.etext ||
		mapped->end == kernel->listing->marks.edata);
}

/* Returns why not, or NULL. */
static const char *use_running_kernel(struct symbolizer *symbolizer, const struct build_id *id)
{
	static const char another[] = "it was recorded on another kernel than the running one";
	struct kernel_symbols *kernel = &symbolizer->kernel;
	struct build_id running = running_build_id(KERNEL_OBJECT);
	g_autoptr(GArray) modules = NULL;

	if (id ? !build_id_matches(id, &running)
	       : !recorded_on_this_host(symbolizer) || !recorded_on_this_release(symbolizer))
		return another;
	modules = running_modules();
	if (!use_listing(kernel, kallsyms_running(modules, true)))
		return "kernel.kptr_restrict or kernel.perf_event_paranoid hides /proc/kallsyms";
	if (!id && !lies_as_recorded(symbolizer)) {
		g_clear_pointer(&kernel->listing, kallsyms_free);
		return another;
	}
	kernel->listing_is_running = true;
	return NULL;
}

static bool use_perf_cache(struct kernel_symbols *kernel, const struct build_id *id)
{
	g_autofree char *path = g_build_filename(g_get_home_dir(), ".debug", KERNEL_OBJECT,
						 build_id_text(id).text, "kallsyms", NULL);

	return use_listing(kernel, kallsyms_read(path, NULL));
}

static void use_given_vmlinux(struct symbolizer *symbolizer, const struct build_id *id)
{
	const char *path = symbolizer->options.vmlinux;
	struct image *image = image_open(path);

	if (image && id && !build_id_matches(id, &image->build_id)) {
		symbolizer_warn(
			symbolizer,
			"no kernel symbols: %s is not the recorded kernel, whose build ID is %s",
			path, build_id_text(id).text);
		image_free(image);
	} else if (!use_vmlinux(&symbolizer->kernel, image)) {
		symbolizer_warn(symbolizer, "no kernel symbols: %s is not an ELF file with symbols",
				path);
	}
}

static void load_kernel(struct symbolizer *symbolizer)
{
	struct kernel_symbols *kernel = &symbolizer->kernel;
	const struct build_id *id = recorded_id(symbolizer, kernel->source);
	const char *listing = symbolizer->options.kallsyms, *why_not;

	kernel->source->loaded = true;
	if (listing) {
		if (!use_listing(kernel, kallsyms_read(listing, NULL)))
			symbolizer_warn(symbolizer,
					"no kernel symbols: %s lists no function with an address",
					listing);
	} else if (symbolizer->options.vmlinux) {
		use_given_vmlinux(symbolizer, id);
	} else if (!kernel->embedded) {
		why_not = use_running_kernel(symbolizer, id);
		if (why_not && !(id && (use_perf_cache(kernel, id) ||
					use_vmlinux(kernel, find_vmlinux(symbolizer, id)))))
			symbolizer_warn(symbolizer,
					"no kernel symbols: %s; give --kallsyms or --vmlinux",
					why_not);
	}
}

/* False if the listing cannot speak for this module. */
static bool place_module(struct symbolizer *symbolizer, struct source *source)
{
	const struct build_id *id = recorded_id(symbolizer, source);
	g_autoptr(GArray) modules = NULL;
	struct build_id running;

	if (!symbolizer->kernel.listing_is_running)
		return !symbolizer->kernel.source->shift;
	modules = running_modules();
	for (size_t i = 0; i < modules->len; i++) {
		const struct kernel_module *module =
			&g_array_index(modules, struct kernel_module, i);

		if (strcmp(module->name, source->object.name) != 0)
			continue;
		source->shift = module->start - source->mapped.start;
		running = running_build_id(module->name);
		return id ? build_id_matches(id, &running) : !source->shift;
	}
	return false;
}

struct raw_symbol kernel_symbol(struct symbolizer *symbolizer, struct source *source,
				uint64_t address)
{
	struct kernel_symbols *kernel = &symbolizer->kernel;
	struct raw_symbol none = { .source = source };
	const struct symtab_entry *entry;
	const char *owner;

	if (!source->object.kernel)
		return none;
	if (!kernel->source->loaded)
		load_kernel(symbolizer);
	if (!kernel->listing)
		return table_symbol(source, &source->symbols, address + source->shift);
	if (!source->loaded) {
		source->loaded = true;
		source->unlisted = !place_module(symbolizer, source);
		if (source->unlisted)
			symbolizer_warn(symbolizer,
					"no symbols for module %s: the recorded one is not loaded",
					source->object.name);
	}
	entry = symtab_find(&kernel->listing->table, address + source->shift);
	owner = source == kernel->source ? "" : source->object.name;
	if (source->unlisted || !entry ||
	    strcmp(kallsyms_module(kernel->listing, entry), owner) != 0)
		return none;
	return table_symbol(source, &kernel->listing->table, address + source->shift);
}
