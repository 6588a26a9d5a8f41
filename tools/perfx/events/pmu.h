/* SPDX-License-Identifier: GPL-2.0 */
/* PMUs, as sysfs describes them. */
#ifndef PERFX_EVENTS_PMU_H
#define PERFX_EVENTS_PMU_H

#include "base/text.h"
#include "events/event.h"

struct pmu {
	char *name, *path;
	uint32_t type;
	/* It is a CPU's own PMU. A hybrid machine has several of those. */
	bool core;
	/* For such a PMU on such a machine, how many; else 0. */
	unsigned int nr_core_pmus;
	bool uncore;
	/* The CPUs that it serves, or NULL for all. */
	struct cpus *cpus;
};

/* Returns an array of struct pmu *, sorted by name, which owns them. */
GPtrArray *pmus_load(const struct event_sources *sources);
unsigned int pmus_count_cores(const GPtrArray *pmus);
/* Matches a name or a pattern. "imc" and "uncore_imc" also match uncore_imc_0. */
bool pmu_matches(const struct pmu *pmu, const char *name);

/* Return the names of a PMU's events (its aliases), and of its terms. The arrays own them. */
GPtrArray *pmu_aliases(const struct pmu *pmu);
GPtrArray *pmu_terms(const struct pmu *pmu);
/* Returns the alias as sysfs spells it, which the caller frees; or NULL if there is none. */
char *pmu_find_alias(const struct pmu *pmu, const char *name);
/* Returns the alias's terms, as "event=0x3c,umask=1". The caller frees them. */
char *pmu_alias_terms(const struct pmu *pmu, const char *alias);
/* Sets event->scale and event->unit from the alias's files in sysfs. */
void pmu_alias_unit(const struct pmu *pmu, const char *alias, struct event *event);

/*
 * Puts @value into the bits of @attr that the PMU's format gives @term. Fails if the PMU has no
 * such term, or the value does not fit.
 */
bool pmu_set_term(const struct pmu *pmu, const char *term, uint64_t value,
		  struct perf_event_attr *attr, GError **error);
/*
 * Like guess_hint(), but for a name that looks like a vendor's (mem_load_retired.l1_miss), it says
 * how to give that event.
 */
char *vendor_event_hint(const struct guess *guess);
/* Returns the field config, config1 or config2 by its name; NULL for any other name. */
__u64 *attr_config_field(struct perf_event_attr *attr, const char *name);

#endif
