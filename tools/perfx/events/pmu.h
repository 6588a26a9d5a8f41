/* SPDX-License-Identifier: GPL-2.0 */
/* PMUs, as sysfs describes them. */
#ifndef PERFX_EVENTS_PMU_H
#define PERFX_EVENTS_PMU_H

#include "events/event.h"

struct pmu {
	char *name, *path;
	uint32_t type;
	/* A CPU's own counters. A hybrid machine has several such PMUs. */
	bool core;
	bool uncore;
	/* NULL if it serves every CPU. */
	struct cpus *cpus;
};

/* An array of struct pmu *, by name, that owns them. */
GPtrArray *pmus_load(const struct event_sources *sources);
unsigned int pmus_count_cores(const GPtrArray *pmus);
/* By name or pattern; "imc" and "uncore_imc" also match uncore_imc_0. */
bool pmu_matches(const struct pmu *pmu, const char *name);

/* The names of its events, and of its terms. The arrays own them. */
GPtrArray *pmu_aliases(const struct pmu *pmu);
GPtrArray *pmu_terms(const struct pmu *pmu);
/* The alias as sysfs spells it, which the caller frees; NULL if there is none. */
char *pmu_find_alias(const struct pmu *pmu, const char *name);
/* Its terms, as "event=0x3c,umask=1", which the caller frees. */
char *pmu_alias_terms(const struct pmu *pmu, const char *alias);
void pmu_alias_unit(const struct pmu *pmu, const char *alias, struct event *event);

/* Puts @value into the bits of @attr that the PMU's format gives @term. */
bool pmu_set_term(const struct pmu *pmu, const char *term, uint64_t value,
		  struct perf_event_attr *attr, GError **error);
/* config, config1 or config2 by name; NULL for any other. */
__u64 *attr_config_field(struct perf_event_attr *attr, const char *name);

#endif
