// SPDX-License-Identifier: GPL-2.0
#include <fnmatch.h>
#include <string.h>

#include "cli/command.h"
#include "cli/options.h"
#include "counters/open_target.h"
#include "events/catalog.h"
#include "events/parse.h"
#include "render/json.h"
#include "render/message.h"
#include "render/table.h"
#include "render/terminal.h"

static const struct {
	/* The arguments that select this class. The first is also its name in JSON. */
	const char *words[2];
	const char *label;
} classes[NR_CLASSES] = {
	[CLASS_HARDWARE] = { { "hardware", "hw" }, "Hardware event" },
	[CLASS_SOFTWARE] = { { "software", "sw" }, "Software event" },
	[CLASS_TOOL] = { { "tool", "tool" }, "Tool event" },
	[CLASS_CACHE] = { { "cache", "hwcache" }, "Hardware cache event" },
	[CLASS_PMU] = { { "pmu", "pmu" }, "Kernel PMU event" },
	[CLASS_TRACEPOINT] = { { "tracepoint", "tracepoints" }, "Tracepoint event" },
};

static bool names_class(const char *word, enum event_class kind)
{
	return !strcmp(word, classes[kind].words[0]) || !strcmp(word, classes[kind].words[1]);
}

static bool names_any_class(const char *word)
{
	for (enum event_class kind = 0; kind < NR_CLASSES; kind++) {
		if (names_class(word, kind))
			return true;
	}
	return false;
}

static bool wants_class(char **words, enum event_class kind)
{
	for (char **word = words; *word; word++) {
		if (names_class(*word, kind) || !names_any_class(*word))
			return true;
	}
	return !*words;
}

/* A word without wildcards may be any part of a name. */
static bool matches(const char *word, const char *name)
{
	if (!name)
		return false;
	return strpbrk(word, "*?[") ? !fnmatch(word, name, FNM_CASEFOLD)
				    : strcasestr(name, word) != NULL;
}

static bool wants_entry(char **words, const struct catalog_entry *entry)
{
	for (char **word = words; *word; word++) {
		if (names_any_class(*word)
			    ? names_class(*word, entry->kind)
			    : matches(*word, entry->name) || matches(*word, entry->alias))
			return true;
	}
	return !*words;
}

/* Generic events have a name everywhere, but only the kernel knows if this PMU has them. */
static bool is_offered(const struct catalog_entry *entry, GError **error)
{
	g_autoptr(GPtrArray) events = events_new();
	struct counters_plan plan = { .events = events, .skip_unsupported = true };
	g_autoptr(counters_t) counters = NULL;

	if (entry->kind != CLASS_HARDWARE && entry->kind != CLASS_CACHE)
		return true;
	if (*error || !events_parse(events, entry->name, NULL, error))
		return false;
	counters = counters_open(&plan, error);
	return counters && counters->all->len;
}

static void print_text(const GPtrArray *entries, bool with_forms)
{
	g_autoptr(table_t) table = table_new("", "", "", NULL);

	for (unsigned int i = 0; i < entries->len; i++) {
		const struct catalog_entry *entry = entries->pdata[i];

		table_row(table, NULL);
		table_cell(table, "%s%s%s", entry->name, entry->alias ? " OR " : "",
			   entry->alias ? entry->alias : "");
		table_cell(table, "[%s]", classes[entry->kind].label);
		table_cell(table, "%s", entry->terms ? entry->terms : "");
	}
	if (with_forms) {
		table_row(table, "rNNN", "[Raw hardware event]", NULL);
		table_row(table, "PMU/TERM=VALUE,.../", "[Event of a PMU, by its terms]", NULL);
		table_row(table, "mem:ADDRESS[/LENGTH][:rwx]", "[Hardware breakpoint]", NULL);
	}
	terminal_start_pager(PAGER_SCROLLS);
	table_print(table, stdout);
}

static void print_names(const GPtrArray *entries)
{
	for (unsigned int i = 0; i < entries->len; i++) {
		const struct catalog_entry *entry = entries->pdata[i];

		printf("%s%s%s%s", i ? " " : "", entry->name, entry->alias ? " " : "",
		       entry->alias ? entry->alias : "");
	}
	putchar('\n');
}

static void print_json(const GPtrArray *entries, bool complete)
{
	g_autoptr(json_object) document = json_document();
	json_object *events;

	json_add_bool(document, "complete", complete);
	events = json_add_array(document, "events");
	for (unsigned int i = 0; i < entries->len; i++) {
		const struct catalog_entry *entry = entries->pdata[i];
		json_object *event = json_add_object(events, NULL);

		json_add_string(event, "name", entry->name);
		json_add_string(event, "alias", entry->alias);
		json_add_string(event, "kind", classes[entry->kind].words[0]);
		json_add_string(event, "terms", entry->terms);
	}
	json_print(document, stdout);
}

/* Fills @shown with entries that @catalog owns. Returns whether every class could be read. */
static bool collect(char **words, GPtrArray *catalog, GPtrArray *shown, bool quiet)
{
	g_autoptr(GError) tracing = NULL;
	g_autoptr(GError) opening = NULL;

	for (enum event_class kind = 0; kind < NR_CLASSES; kind++) {
		if (wants_class(words, kind))
			catalog_add(catalog, kind, NULL, &tracing);
	}
	for (unsigned int i = 0; i < catalog->len; i++) {
		if (wants_entry(words, catalog->pdata[i]) &&
		    is_offered(catalog->pdata[i], &opening))
			g_ptr_array_add(shown, catalog->pdata[i]);
	}
	if (opening && !quiet)
		say_note("hardware events are left out: %s", opening->message);
	if (tracing && !quiet)
		say_note("tracepoints are left out: %s", tracing->message);
	return !opening && !tracing;
}

static int run_list(int argc, char **argv)
{
	enum output_format format = FORMAT_TEXT;
	bool raw = false, complete;
	const struct option_spec options[] = {
		OPT_FLAG(0, "raw-dump", &raw, "print only the names, on one line"),
		OPT_FORMAT(&format),
		OPT_IGNORED('d', "desc", NULL),
		OPT_IGNORED(0, "no-desc", NULL),
		OPT_IGNORED('v', "long-desc", NULL),
		OPT_IGNORED(0, "details", NULL),
		OPT_REFUSED('j', "json", "use --format=json"),
		OPT_END,
	};
	const struct usage usage = { "list",
				     "[OPTION...] [hw|sw|tool|cache|pmu|tracepoint|PATTERN]...",
				     options, .takes_words = true,
				     .lacks = "--deprecated --debug --cputype --unit -o --output" };
	g_autoptr(GPtrArray) catalog = catalog_new();
	g_autoptr(GPtrArray) shown = g_ptr_array_new();
	int status;

	if (!options_parse(&usage, &argc, &argv, &status))
		return status;
	complete = collect(argv, catalog, shown, raw);
	if (format == FORMAT_JSON)
		print_json(shown, complete);
	else if (raw)
		print_names(shown);
	else if (shown->len)
		print_text(shown, !argc);
	else
		say_note("this machine has no such event");
	return EXIT_DONE;
}

PERFX_COMMAND(list, run_list, "list the events of this machine");
