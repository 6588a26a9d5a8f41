// SPDX-License-Identifier: GPL-2.0
#include "symbols/kallsyms.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* The size of a symbol that no other symbol of its module follows. */
#define LAST_SYMBOL_SIZE 4096

static void note_mark(struct kernel_marks *marks, const char *name, uint64_t address)
{
	if (!strcmp(name, "_text"))
		marks->text = address;
	else if (!strcmp(name, "_stext"))
		marks->stext = address;
	else if (!strcmp(name, "_etext"))
		marks->etext = address;
	else if (!strcmp(name, "_edata"))
		marks->edata = address;
}

/* "ADDRESS TYPE NAME [MODULE]". The strings get the name and then the module. */
static void parse_line(char *line, struct kernel_marks *marks, GArray *entries, GString *strings)
{
	static const char blanks[] = " \t\r\n";
	struct symtab_entry entry = { .name = strings->len };
	const char *type, *name, *module;
	char *rest;

	entry.start = strtoull(line, &rest, 16);
	type = strtok_r(rest, blanks, &rest);
	name = strtok_r(NULL, blanks, &rest);
	module = strtok_r(NULL, blanks, &rest);
	if (!entry.start || !name || type[1])
		return;
	if (!module && *name == '_')
		note_mark(marks, name, entry.start);
	if (!strchr("tTwW", *type) || *name == '$')
		return;
	if (!module)
		module = "";
	g_string_append_len(strings, name, (gssize)strlen(name) + 1);
	g_string_append_len(strings, module, (gssize)strlen(module) + 1);
	g_array_append_val(entries, entry);
}

static bool is_section_bound(const char *name)
{
	return g_str_has_suffix(name, "_text_start") || g_str_has_suffix(name, "_text_end");
}

/*
 * Extends each symbol to the next. Of several at one address the last is kept, as in perf, unless
 * it only marks the bound of a section.
 */
static void set_sizes(struct kallsyms *kallsyms, GArray *entries)
{
	struct symtab_entry *all = (struct symtab_entry *)entries->data;
	size_t kept = 0;

	for (size_t i = 0; i < entries->len; i++) {
		const struct symtab_entry *next = i + 1 < entries->len ? &all[i + 1] : NULL;
		const char *module = kallsyms_module(kallsyms, &all[i]);
		uint64_t size = next ? next->start - all[i].start : UINT64_MAX;

		/* Other code may lie in the gap after a module, a BPF program or the text. */
		if (!next || strcmp(module, kallsyms_module(kallsyms, next)) != 0 ||
		    !strcmp(module, "[bpf]") || all[i].start == kallsyms->marks.etext)
			size = MIN(size, LAST_SYMBOL_SIZE);
		all[i].size = MIN(size, UINT32_MAX);
		if (size)
			all[kept++] = all[i];
		else if (is_section_bound(symtab_string(&kallsyms->table, all[i + 1].name)))
			all[i + 1].name = all[i].name;
	}
	g_array_set_size(entries, kept);
}

struct kallsyms *kallsyms_parse(char *text)
{
	struct kallsyms *kallsyms = g_new0(struct kallsyms, 1);
	GArray *entries = g_array_new(false, false, sizeof(struct symtab_entry));
	GString *strings = g_string_new(NULL);

	for (char *rest = text; rest;)
		parse_line(strsep(&rest, "\n"), &kallsyms->marks, entries, strings);

	kallsyms->strings = g_string_free_to_bytes(strings);
	kallsyms->table.strings =
		g_bytes_get_data(kallsyms->strings, &kallsyms->table.strings_size);
	g_array_sort(entries, symtab_compare_starts);
	set_sizes(kallsyms, entries);
	kallsyms->table.count = entries->len;
	kallsyms->table.entries = (struct symtab_entry *)g_array_free(entries, false);
	kallsyms->entries = g_bytes_new_take((void *)kallsyms->table.entries,
					     kallsyms->table.count * sizeof(struct symtab_entry));
	return kallsyms;
}

struct kallsyms *kallsyms_read(const char *path, GError **error)
{
	g_autofree char *text = NULL;

	return g_file_get_contents(path, &text, NULL, error) ? kallsyms_parse(text) : NULL;
}

void kallsyms_free(struct kallsyms *kallsyms)
{
	if (!kallsyms)
		return;
	g_bytes_unref(kallsyms->entries);
	g_bytes_unref(kallsyms->strings);
	g_free(kallsyms);
}

const char *kallsyms_module(const struct kallsyms *kallsyms, const struct symtab_entry *entry)
{
	const char *name = symtab_string(&kallsyms->table, entry->name);

	return symtab_string(&kallsyms->table, entry->name + strlen(name) + 1);
}

GArray *running_modules(void)
{
	GArray *modules = g_array_new(false, false, sizeof(struct kernel_module));
	g_autofree char *text = NULL;

	g_file_get_contents("/proc/modules", &text, NULL, NULL);
	for (char *rest = text; rest;) {
		/* NAME SIZE USERS DEPENDANTS STATE ADDRESS */
		g_auto(GStrv) fields = g_strsplit(strsep(&rest, "\n"), " ", 0);
		struct kernel_module module = { 0 };

		if (g_strv_length(fields) < 6)
			continue;
		snprintf(module.name, sizeof(module.name), "[%s]", fields[0]);
		module.size = strtoull(fields[1], NULL, 10);
		module.start = strtoull(fields[5], NULL, 16);
		if (module.start)
			g_array_append_val(modules, module);
	}
	g_array_sort(modules, symtab_compare_starts);
	return modules;
}

struct build_id running_build_id(const char *object)
{
	g_autofree char *path = NULL;

	if (!strcmp(object, KERNEL_OBJECT))
		return build_id_from_notes_file("/sys/kernel/notes");
	path = g_strdup_printf("/sys/module/%.*s/notes/.note.gnu.build-id", (int)strlen(object) - 2,
			       object + 1);
	return build_id_from_notes_file(path);
}
