// SPDX-License-Identifier: GPL-2.0
/* What a recording says about its objects. */
#include "symbols/internal.h"

#include <string.h>
#include <sys/utsname.h>
#include <unistd.h>

const char *symbolizer_intern(struct symbolizer *symbolizer, const char *text)
{
	return text ? g_string_chunk_insert_const(symbolizer->strings, text) : NULL;
}

void symbolizer_warn(struct symbolizer *symbolizer, const char *format, ...)
{
	va_list args;
	char *warning;

	va_start(args, format);
	warning = g_strdup_vprintf(format, args);
	va_end(args);
	g_ptr_array_add(symbolizer->warnings, warning);
}

static void source_free(void *member)
{
	struct source *source = member;

	g_clear_pointer(&source->frame_rules, g_hash_table_unref);
	g_free((void *)source->symbols.entries);
	g_free((void *)source->stubs.entries);
	g_free((void *)source->stubs.strings);
	g_free(source->kept);
	ranges_release(source->jitted);
	image_free(source->image);
	image_free(source->debug);
	g_free(source);
}

struct source *symbolizer_source(struct symbolizer *symbolizer, struct file_name name,
				 enum object_kind kind, const char *shown)
{
	struct source *source = g_hash_table_lookup(symbolizer->sources, &name);
	const char *slash = strrchr(name.path, '/');

	if (source)
		return source;
	if (!shown)
		shown = slash ? slash + 1 : name.path;
	source = g_new0(struct source, 1);
	source->name = name;
	source->name.path = symbolizer_intern(symbolizer, name.path);
	source->kind = kind;
	source->object = (struct object){
		.path = source->name.path,
		.name = symbolizer_intern(symbolizer, shown),
		.kernel = kind == OBJECT_KERNEL || kind == OBJECT_MODULE,
	};
	g_hash_table_add(symbolizer->sources, source);
	return source;
}

void symbolizer_name_code(struct symbolizer *symbolizer, struct ranges **set,
			  struct named_code code, uint64_t size)
{
	struct named_code *kept;

	code.name = symbolizer_intern(symbolizer, code.name);
	kept = g_memdup2(&code, sizeof(code));
	g_ptr_array_add(symbolizer->allocations, kept);
	ranges_put(set, (struct range){ code.start, code.start + size, 0, kept });
}

static bool check_readable(const char *option, const char *path, GError **error)
{
	return !path || !access(path, R_OK) || fail_errno(error, "%s %s", option, path);
}

struct symbolizer *symbolizer_new(const struct symbolizer_options *options, GError **error)
{
	struct symbolizer *symbolizer;

	if (!check_readable("--symfs", options->symfs, error) ||
	    !check_readable("--kallsyms", options->kallsyms, error) ||
	    !check_readable("--vmlinux", options->vmlinux, error))
		return NULL;
	symbolizer = g_new0(struct symbolizer, 1);
	symbolizer->strings = g_string_chunk_new(1 << 16);
	symbolizer->options = *options;
	symbolizer->options.symfs = symbolizer_intern(symbolizer, options->symfs);
	symbolizer->options.kallsyms = symbolizer_intern(symbolizer, options->kallsyms);
	symbolizer->options.vmlinux = symbolizer_intern(symbolizer, options->vmlinux);
	symbolizer->allocations = g_ptr_array_new_with_free_func(g_free);
	symbolizer->warnings = g_ptr_array_new_with_free_func(g_free);
	symbolizer->sources = file_set_new(source_free);
	symbolizer->identities = file_set_new(g_free);
	symbolizer->build_ids = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, g_free);
	symbolizer->symbols = symbol_set_new();
	symbolizer->cache = symbol_cache_new();
	symbolizer->unknown = symbolizer_source(
		symbolizer, (struct file_name){ .path = "[unknown]" }, OBJECT_OPAQUE, NULL);
	symbolizer->unknown_in_kernel = symbolizer_source(
		symbolizer, (struct file_name){ .path = "[unknown]", .key.inode = 1 },
		OBJECT_MODULE, NULL);
	symbolizer->kernel.source = symbolizer_source(
		symbolizer, (struct file_name){ .path = KERNEL_OBJECT }, OBJECT_KERNEL, NULL);
	symbolizer->kernel_space = address_space_new(symbolizer, UINT32_MAX);
	return symbolizer;
}

void symbolizer_free(struct symbolizer *symbolizer)
{
	if (!symbolizer)
		return;
	address_space_free(symbolizer->kernel_space);
	ranges_release(symbolizer->kernel.embedded_code);
	ranges_release(symbolizer->kernel.registered_code);
	kallsyms_free(symbolizer->kernel.listing);
	g_free(symbolizer->cache);
	g_bytes_unref(symbolizer->vdso);
	g_hash_table_unref(symbolizer->symbols);
	g_hash_table_unref(symbolizer->build_ids);
	g_hash_table_unref(symbolizer->identities);
	g_hash_table_unref(symbolizer->sources);
	g_ptr_array_unref(symbolizer->warnings);
	g_ptr_array_unref(symbolizer->allocations);
	g_string_chunk_free(symbolizer->strings);
	g_free(symbolizer);
}

void symbolizer_set_machine(struct symbolizer *symbolizer, const char *hostname,
			    const char *release, const char *arch)
{
	if (hostname)
		symbolizer->hostname = symbolizer_intern(symbolizer, hostname);
	if (release)
		symbolizer->release = symbolizer_intern(symbolizer, release);
	if (arch)
		symbolizer->arch = symbolizer_intern(symbolizer, arch);
}

bool recorded_on_this_host(const struct symbolizer *symbolizer)
{
	struct utsname here;

	return !symbolizer->hostname ||
	       (!uname(&here) && !strcmp(symbolizer->hostname, here.nodename));
}

bool recorded_on_this_release(const struct symbolizer *symbolizer)
{
	struct utsname here;

	return !symbolizer->release ||
	       (!uname(&here) && !strcmp(symbolizer->release, here.release));
}

void symbolizer_add_build_id(struct symbolizer *symbolizer, const char *path,
			     const struct build_id *id)
{
	if (id->size)
		g_hash_table_insert(symbolizer->build_ids,
				    (char *)symbolizer_intern(symbolizer, path),
				    g_memdup2(id, sizeof(*id)));
}

static void add_identity(struct symbolizer *symbolizer, struct cursor *payload)
{
	struct embedded_object object;
	struct known_file known = { 0 };

	cursor_copy(payload, &object, sizeof(object));
	if (object.identity.build_id.size > BUILD_ID_MAX)
		cursor_reject(payload, "a build ID is too long");
	known.name.path = symbolizer_intern(symbolizer, cursor_string(payload));
	known.name.key = object.key;
	known.identity = object.identity;
	if (!payload->fault)
		g_hash_table_add(symbolizer->identities, g_memdup2(&known, sizeof(known)));
}

bool symbolizer_add_embedded(struct symbolizer *symbolizer, const struct carrier *carrier,
			     GError **error)
{
	struct cursor payload = carrier->payload;

	if (carrier->version != EMBEDDED_VERSION)
		return true;
	switch (carrier->subtype) {
	case CARRIER_KERNEL_SYMBOLS:
		kernel_add_embedded(symbolizer, &payload);
		break;
	case CARRIER_OBJECT_ID:
		add_identity(symbolizer, &payload);
		break;
	case CARRIER_VDSO:
		if (!symbolizer->vdso)
			symbolizer->vdso = g_bytes_new(payload.at, cursor_left(&payload));
		break;
	default:
		return true;
	}
	return cursor_check(&payload, error);
}

struct address_space *symbolizer_kernel(struct symbolizer *symbolizer)
{
	return symbolizer->kernel_space;
}

const GPtrArray *symbolizer_warnings(const struct symbolizer *symbolizer)
{
	return symbolizer->warnings;
}
