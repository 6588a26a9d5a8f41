// SPDX-License-Identifier: GPL-2.0
#include "events/pmu.h"

#include <errno.h>
#include <fnmatch.h>
#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "base/sysfs.h"
#include "base/text.h"

#define PMUS_PATH "/sys/bus/event_source/devices"

static void pmu_free(void *data)
{
	struct pmu *pmu = data;

	g_free(pmu->name);
	g_free(pmu->path);
	g_free(pmu->cpus);
	g_free(pmu);
}

static struct pmu *pmu_load(const char *folder, const char *name)
{
	g_autofree char *core_cpus = sysfs_text("%s/%s/cpus", folder, name);
	g_autofree char *uncore_cpus = sysfs_text("%s/%s/cpumask", folder, name);
	struct pmu *pmu;
	int64_t type;

	if (!sysfs_number(&type, "%s/%s/type", folder, name))
		return NULL;
	pmu = g_new0(struct pmu, 1);
	pmu->name = g_strdup(name);
	pmu->path = g_build_filename(folder, name, NULL);
	pmu->type = (uint32_t)type;
	pmu->core = core_cpus || !strcmp(name, "cpu");
	/* Arm's SPE has a cpumask too, yet belongs to each CPU and follows tasks. */
	pmu->uncore = !pmu->core && uncore_cpus && !g_str_has_prefix(name, "arm_spe");
	if (core_cpus || uncore_cpus)
		pmu->cpus = cpus_parse(core_cpus ? core_cpus : uncore_cpus, NULL);
	return pmu;
}

unsigned int pmus_count_cores(const GPtrArray *pmus)
{
	unsigned int cores = 0;

	for (unsigned int i = 0; i < pmus->len; i++)
		cores += ((const struct pmu *)pmus->pdata[i])->core;
	return cores;
}

GPtrArray *pmus_load(const struct event_sources *sources)
{
	const char *folder = sources && sources->pmus ? sources->pmus : PMUS_PATH;
	GPtrArray *pmus = g_ptr_array_new_with_free_func(pmu_free);
	g_autoptr(GPtrArray) names = sysfs_names("%s", folder);
	unsigned int cores;

	for (unsigned int i = 0; i < names->len; i++) {
		struct pmu *pmu = pmu_load(folder, names->pdata[i]);

		if (pmu)
			g_ptr_array_add(pmus, pmu);
	}
	/* A machine's only core PMU also serves the CPUs that it does not list yet. */
	cores = pmus_count_cores(pmus);
	for (unsigned int i = 0; i < pmus->len; i++) {
		struct pmu *pmu = pmus->pdata[i];

		if (pmu->core && cores > 1)
			pmu->nr_core_pmus = cores;
		else if (pmu->core)
			g_clear_pointer(&pmu->cpus, g_free);
	}
	return pmus;
}

static bool is_instance_of(const char *instance, const char *name)
{
	const char *suffix;

	if (!g_str_has_prefix(instance, name))
		return !fnmatch(name, instance, 0);
	suffix = instance + strlen(name);
	return !*suffix || (*suffix == '_' && g_ascii_isdigit(suffix[1]));
}

bool pmu_matches(const struct pmu *pmu, const char *name)
{
	return is_instance_of(pmu->name, name) ||
	       (g_str_has_prefix(pmu->name, "uncore_") &&
		is_instance_of(pmu->name + strlen("uncore_"), name));
}

static bool describes_alias(const char *file)
{
	return g_str_has_suffix(file, ".scale") || g_str_has_suffix(file, ".unit") ||
	       g_str_has_suffix(file, ".per-pkg") || g_str_has_suffix(file, ".snapshot");
}

GPtrArray *pmu_aliases(const struct pmu *pmu)
{
	GPtrArray *names = sysfs_names("%s/events", pmu->path);

	for (unsigned int i = names->len; i--;) {
		if (describes_alias(names->pdata[i]))
			g_ptr_array_remove_index(names, i);
	}
	return names;
}

GPtrArray *pmu_terms(const struct pmu *pmu)
{
	return sysfs_names("%s/format", pmu->path);
}

char *pmu_find_alias(const struct pmu *pmu, const char *name)
{
	g_autoptr(GPtrArray) aliases = pmu_aliases(pmu);

	for (unsigned int i = 0; i < aliases->len; i++) {
		if (!g_ascii_strcasecmp(aliases->pdata[i], name))
			return g_strdup(aliases->pdata[i]);
	}
	return NULL;
}

char *pmu_alias_terms(const struct pmu *pmu, const char *alias)
{
	return sysfs_text("%s/events/%s", pmu->path, alias);
}

void pmu_alias_unit(const struct pmu *pmu, const char *alias, struct event *event)
{
	g_autofree char *text = sysfs_text("%s/events/%s.scale", pmu->path, alias);
	double scale = text ? g_ascii_strtod(text, NULL) : 1;

	event->scale = isfinite(scale) && scale > 0 ? scale : 1;
	g_free(event->unit);
	event->unit = sysfs_text("%s/events/%s.unit", pmu->path, alias);
}

__u64 *attr_config_field(struct perf_event_attr *attr, const char *name)
{
	if (!strcmp(name, "config"))
		return &attr->config;
	if (!strcmp(name, "config1"))
		return &attr->config1;
	return !strcmp(name, "config2") ? &attr->config2 : NULL;
}

char *vendor_event_hint(const struct guess *guess)
{
	g_autofree char *hint = guess_hint(guess, "");

	if (!strpbrk(guess->typed, *hint ? "." : "._"))
		return g_steal_pointer(&hint);
	return g_strdup(
		"; perfx lacks perf's tables of vendor events, so give such an event by its terms, as in cpu/event=0xd1,umask=0x8/; 'perf list --details' shows them");
}

static bool fail_unknown_term(const struct pmu *pmu, const char *term, GError **error)
{
	g_autoptr(GPtrArray) aliases = pmu_aliases(pmu);
	g_autoptr(GPtrArray) terms = pmu_terms(pmu);
	struct guess guess = { .typed = term };
	g_autofree char *hint = NULL;

	for (unsigned int i = 0; i < terms->len; i++)
		guess_offer(&guess, terms->pdata[i]);
	for (unsigned int i = 0; i < aliases->len; i++)
		guess_offer(&guess, aliases->pdata[i]);
	hint = vendor_event_hint(&guess);
	return fail(error, ENOENT, "the PMU %s has no term or event '%s'%s", pmu->name, term,
		    *hint ? hint : "; see 'perfx list pmu'");
}

/* A format reads "config:0-7,32-35", so the parser for CPU lists reads its bits. */
bool pmu_set_term(const struct pmu *pmu, const char *term, uint64_t value,
		  struct perf_event_attr *attr, GError **error)
{
	g_autofree char *format =
		strchr(term, '/') ? NULL : sysfs_text("%s/format/%s", pmu->path, term);
	g_autofree struct cpus *bits = NULL;
	g_auto(GStrv) parts = NULL;
	__u64 *field = NULL;

	if (!format)
		return fail_unknown_term(pmu, term, error);
	parts = g_strsplit(format, ":", 2);
	if (g_strv_length(parts) == 2) {
		field = attr_config_field(attr, parts[0]);
		bits = cpus_parse(parts[1], NULL);
	}
	if (!field || !bits || !bits->count || bits->cpu[bits->count - 1] > 63)
		return fail(error, ENOTSUP, "the term %s is in '%s', which perfx cannot set", term,
			    format);
	if (bits->count < 64 && value >> bits->count)
		return fail(error, ERANGE, "%s=0x%" PRIx64 " is too large: the most is 0x%" PRIx64,
			    term, value, (UINT64_C(1) << bits->count) - 1);
	for (unsigned int i = 0; i < bits->count; i++) {
		*field &= ~(UINT64_C(1) << bits->cpu[i]);
		*field |= ((value >> i) & 1) << bits->cpu[i];
	}
	return true;
}
