// SPDX-License-Identifier: GPL-2.0
#include "events/catalog.h"

#include <errno.h>
#include <string.h>

#include "base/text.h"
#include "events/generic.h"
#include "events/pmu.h"
#include "events/tracepoint.h"

static void entry_free(void *data)
{
	struct catalog_entry *entry = data;

	g_free(entry->name);
	g_free(entry->alias);
	g_free(entry->terms);
	g_free(entry);
}

GPtrArray *catalog_new(void)
{
	return g_ptr_array_new_with_free_func(entry_free);
}

static struct catalog_entry *add_entry(GPtrArray *catalog, enum event_class kind, const char *name,
				       const char *alias)
{
	struct catalog_entry *entry = g_new(struct catalog_entry, 1);

	*entry = (struct catalog_entry){ kind, g_strdup(name), g_strdup(alias), NULL };
	g_ptr_array_add(catalog, entry);
	return entry;
}

static enum event_class class_of(const struct generic_event *event)
{
	if (event->tool)
		return CLASS_TOOL;
	return event->type == PERF_TYPE_HARDWARE ? CLASS_HARDWARE : CLASS_SOFTWARE;
}

static void add_pmu_events(GPtrArray *catalog, const struct event_sources *sources)
{
	g_autoptr(GPtrArray) pmus = pmus_load(sources);

	for (unsigned int i = 0; i < pmus->len; i++) {
		const struct pmu *pmu = pmus->pdata[i];
		g_autoptr(GPtrArray) aliases = pmu_aliases(pmu);

		for (unsigned int j = 0; j < aliases->len; j++) {
			const char *alias = aliases->pdata[j];
			g_autofree char *name = g_strdup_printf("%s/%s/", pmu->name, alias);
			struct generic_event generic;
			bool shadowed = generic_find(alias, &generic);

			add_entry(catalog, CLASS_PMU, name, shadowed ? NULL : alias)->terms =
				pmu_alias_terms(pmu, alias);
		}
	}
}

bool catalog_add(GPtrArray *catalog, enum event_class kind, const struct event_sources *sources,
		 GError **error)
{
	g_autoptr(GPtrArray) names = NULL;

	for (const struct generic_event *event = generic_events; event->name; event++) {
		if (class_of(event) == kind)
			add_entry(catalog, kind, event->name, event->alias);
	}
	if (kind == CLASS_PMU)
		add_pmu_events(catalog, sources);
	if (kind == CLASS_CACHE)
		names = generic_cache_names();
	if (kind == CLASS_TRACEPOINT)
		names = tracepoints_match(sources, "*", "*", error);
	for (unsigned int i = 0; names && i < names->len; i++)
		add_entry(catalog, kind, names->pdata[i], NULL);
	return names || kind != CLASS_TRACEPOINT;
}

static bool fail_unknown_pmu(const struct event_sources *sources, const char *name, GError **error)
{
	g_autoptr(GPtrArray) pmus = pmus_load(sources);
	g_autoptr(GString) names = g_string_new(NULL);

	for (unsigned int i = 0; i < pmus->len; i++)
		g_string_append_printf(names, "%s%s", i ? ", " : "",
				       ((const struct pmu *)pmus->pdata[i])->name);
	return fail(error, ENOENT, "this machine has no PMU or event '%s'; its PMUs are %s", name,
		    pmus->len ? names->str : "not listed in sysfs");
}

bool catalog_fail_unknown(const struct event_sources *sources, const char *name, bool as_pmu,
			  GError **error)
{
	g_autoptr(GPtrArray) catalog = catalog_new();
	g_autofree char *system = g_strconcat(name, ":", NULL);
	g_autofree char *ending = g_strconcat(":", name, NULL);
	struct guess guess = { .typed = name };
	g_autofree char *hint = NULL;

	if (as_pmu)
		return fail_unknown_pmu(sources, name, error);
	if (!g_ascii_strcasecmp(name, "cpu"))
		return fail(error, ENOENT,
			    "there is no such event; did you mean 'cpu-clock' or 'cycles'?");
	if (strchr(name, ' '))
		return fail(error, ENOENT, "events are separated by commas; did you mean '%s'?",
			    hint = g_strdelimit(g_strdup(name), " ", ','));
	for (enum event_class kind = 0; kind < NR_CLASSES; kind++)
		catalog_add(catalog, kind, sources, NULL);
	for (unsigned int i = 0; i < catalog->len; i++) {
		const struct catalog_entry *entry = catalog->pdata[i];

		if (g_str_has_prefix(entry->name, system))
			return fail(error, ENOENT, "there is no such event; did you mean '%s*'?",
				    system);
		if (g_str_has_suffix(entry->name, ending))
			guess = (struct guess){ name, entry->name, 0 };
		guess_offer(&guess, entry->name);
		if (entry->alias)
			guess_offer(&guess, entry->alias);
	}
	hint = vendor_event_hint(&guess);
	return fail(error, ENOENT, "there is no such event%s", *hint ? hint : "; see 'perfx list'");
}
