// SPDX-License-Identifier: GPL-2.0
#include "events/resolve.h"

#include <errno.h>
#include <linux/hw_breakpoint.h>
#include <string.h>

#include "base/parse.h"
#include "events/catalog.h"
#include "events/generic.h"
#include "events/terms.h"
#include "events/topdown.h"
#include "events/tracepoint.h"

static const GPtrArray *pmus_of(struct resolver *resolver)
{
	if (!resolver->pmus)
		resolver->pmus = pmus_load(resolver->sources);
	return resolver->pmus;
}

/* PMU/NAME,TERMS/, where either of the two may be NULL. */
static struct event *add_on_pmu(GPtrArray *events, const struct pmu *pmu, const char *name,
				const char *terms, GError **error)
{
	g_autofree char *all =
		g_strconcat(name ? name : "", name && terms && *terms ? "," : "", terms, NULL);
	g_autofree char *full_name = g_strdup_printf("%s/%s/", pmu->name, all);
	struct event *event = events_add(events, full_name, pmu->type, 0);

	event->uncore = pmu->uncore;
	event->nr_core_pmus = pmu->nr_core_pmus;
	event->cpus = cpus_copy(pmu->cpus);
	event->pmu = pmu->cpus ? g_strdup(pmu->name) : NULL;
	return terms_apply(event, pmu, all, error) ? event : NULL;
}

static bool add_terms(struct event *event, const char *terms, GError **error)
{
	char *name = event->name;

	if (!terms)
		return true;
	event->name = g_strdup_printf("%s/%s/", name, terms);
	g_free(name);
	return terms_apply(event, NULL, terms, error);
}

static bool add_on_matching_pmus(struct resolver *resolver, const char *pattern, const char *terms,
				 GPtrArray *events, GError **error)
{
	const GPtrArray *pmus = pmus_of(resolver);

	for (unsigned int i = 0; i < pmus->len; i++) {
		if (pmu_matches(pmus->pdata[i], pattern) &&
		    !add_on_pmu(events, pmus->pdata[i], NULL, terms, error))
			return false;
	}
	return true;
}

/* Unlike cpu_atom/NAME/, a bare generic name never means the PMU's own alias of that name. */
static bool add_on_each_core(const GPtrArray *pmus, const struct generic_event *generic,
			     const char *name, const char *terms, GPtrArray *events, GError **error)
{
	for (unsigned int i = 0; i < pmus->len; i++) {
		const struct pmu *pmu = pmus->pdata[i];
		struct event *event;

		if (!pmu->core)
			continue;
		event = add_on_pmu(events, pmu, name, terms, error);
		if (!event)
			return false;
		if (generic->type != PERF_TYPE_RAW) {
			event->attr.type = generic->type;
			event->attr.config = generic->config | (uint64_t)pmu->type
								       << PERF_PMU_TYPE_SHIFT;
		}
	}
	return true;
}

static bool add_aliases(struct resolver *resolver, const char *name, const char *terms,
			GPtrArray *events, GError **error)
{
	const GPtrArray *pmus = pmus_of(resolver);
	unsigned int first = events->len;
	struct event *event = NULL;

	for (unsigned int i = 0; i < pmus->len; i++) {
		g_autofree char *alias = pmu_find_alias(pmus->pdata[i], name);

		if (!alias)
			continue;
		event = add_on_pmu(events, pmus->pdata[i], alias, terms, error);
		if (!event)
			return false;
	}
	/* The PMU's name is needed only to tell several apart. */
	if (event && events->len == first + 1 && !terms) {
		g_free(event->name);
		event->name = g_strdup(name);
	}
	return true;
}

/* Succeeds without appending anything if no event has this name. */
static bool add_named(struct resolver *resolver, const char *name, const char *terms,
		      GPtrArray *events, GError **error)
{
	struct generic_event generic;
	struct event *event;

	if (!generic_find(name, &generic))
		return add_aliases(resolver, name, terms, events, error);
	if (generic.type != PERF_TYPE_SOFTWARE && pmus_count_cores(pmus_of(resolver)) > 1)
		return add_on_each_core(pmus_of(resolver), &generic, name, terms, events, error);
	event = events_add(events, name, generic.type, generic.config);
	event->tool = generic.tool;
	return add_terms(event, terms, error);
}

static uint32_t access_type(const char *access)
{
	if (access[strspn(access, "rwx")])
		return HW_BREAKPOINT_EMPTY;
	return (strchr(access, 'r') ? HW_BREAKPOINT_R : 0) |
	       (strchr(access, 'w') ? HW_BREAKPOINT_W : 0) |
	       (strchr(access, 'x') ? HW_BREAKPOINT_X : 0);
}

/* mem:ADDRESS[/LENGTH][:ACCESS]. Sets *@rest to the parts that it left. */
static bool add_breakpoint(char **parts, char ***rest, GPtrArray *events, GError **error)
{
	g_auto(GStrv) range = g_strsplit(parts[1], "/", 2);
	uint32_t type = parts[2] ? access_type(parts[2]) : HW_BREAKPOINT_EMPTY;
	g_autofree char *name = g_strjoin(":", "mem", parts[1], type ? parts[2] : NULL, NULL);
	uint64_t address, length = type == HW_BREAKPOINT_X ? sizeof(long) : HW_BREAKPOINT_LEN_4;
	struct event *event;

	if (!range[0])
		return fail(error, EINVAL, "a breakpoint is mem:ADDRESS[/LENGTH][:rwx]");
	if (!parse_count(range[0], &address, error) ||
	    (range[1] && !parse_count(range[1], &length, error)))
		return false;
	if (!length)
		return fail(error, EINVAL, "a breakpoint's length cannot be 0");
	if (type & HW_BREAKPOINT_X && type != HW_BREAKPOINT_X)
		return fail(error, EINVAL, "a breakpoint is on code (x) or on data (rw), not both");
	event = events_add(events, name, PERF_TYPE_BREAKPOINT, 0);
	event->attr.bp_addr = address;
	event->attr.bp_len = length;
	event->attr.bp_type = type ? type : HW_BREAKPOINT_RW;
	*rest = parts + (type ? 3 : 2);
	return true;
}

/* @parts are those of the head, between colons. Sets *@rest to those that should be modifiers. */
static bool add_events(struct resolver *resolver, char **parts, const char *terms, char ***rest,
		       GPtrArray *events, GError **error)
{
	unsigned int first = events->len;
	struct generic_event generic;

	*rest = parts + 1;
	if (terms && !parts[1] && !add_on_matching_pmus(resolver, parts[0], terms, events, error))
		return false;
	if (events->len > first)
		return true;
	if (parts[1] && !strcmp(parts[0], "mem"))
		return add_breakpoint(parts, rest, events, error) &&
		       add_terms(events->pdata[first], terms, error);
	if (!parts[1] || modifiers_are_valid(parts[1]) ||
	    (generic_find(parts[0], &generic) && strlen(parts[1]) <= 4)) {
		if (!add_named(resolver, parts[0], terms, events, error))
			return false;
		if (events->len > first)
			return true;
		/* A tracepoint's name, such as a probe's, can look like modifiers. */
		if (!parts[1] ||
		    !tracepoints_add(events, resolver->sources, parts[0], parts[1], NULL))
			return catalog_fail_unknown(resolver->sources, parts[0], terms, error);
	} else if (!tracepoints_add(events, resolver->sources, parts[0], parts[1], error)) {
		return false;
	}
	*rest = parts + 2;
	for (unsigned int i = first; i < events->len; i++) {
		if (!add_terms(events->pdata[i], terms, error))
			return false;
	}
	return true;
}

/* Returns whether the events from @first on are one event on several PMUs, none of them a core's.
 */
static bool are_boxes(const GPtrArray *events, unsigned int first)
{
	for (unsigned int i = first; i < events->len; i++) {
		const struct event *event = events->pdata[i];

		if (event->nr_core_pmus || event->attr.type < PERF_TYPE_MAX)
			return false;
	}
	return events->len > first + 1;
}

static char *name_as_written(const struct event_spec *spec)
{
	if (!spec->terms)
		return g_strdup_printf("%s%s%s", spec->head, *spec->modifiers ? ":" : "",
				       spec->modifiers);
	return g_strdup_printf("%s/%s/%s", spec->head, spec->terms, spec->modifiers);
}

bool resolve_event(struct resolver *resolver, const struct event_spec *spec, GPtrArray *events,
		   GError **error)
{
	g_auto(GStrv) parts = g_strsplit(spec->head, ":", -1);
	g_autoptr(GString) modifiers = g_string_new(NULL);
	unsigned int first = events->len;
	char **rest;
	bool merge;

	if (!parts[0] || !*parts[0])
		return fail(error, EINVAL, "the event's name is missing");
	if (!add_events(resolver, parts, spec->terms, &rest, events, error))
		return false;
	for (; *rest; rest++)
		g_string_append(modifiers, *rest);
	g_string_append(modifiers, spec->modifiers);
	merge = are_boxes(events, first);
	for (unsigned int i = first; i < events->len; i++) {
		struct event *event = events->pdata[i];

		if (!modifiers_apply(event, modifiers->str, error))
			return false;
		if (merge)
			event->merged_name =
				event->name_given ? g_strdup(event->name) : name_as_written(spec);
		if (topdown_role_of(&event->attr) &&
		    topdown_is_on(pmus_of(resolver), event->attr.type))
			event->topdown = topdown_role_of(&event->attr);
	}
	return true;
}
