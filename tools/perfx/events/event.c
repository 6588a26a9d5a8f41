// SPDX-License-Identifier: GPL-2.0
#include "events/event.h"

static void event_free(void *data)
{
	struct event *event = data;

	/* An array whose events were moved to another holds NULL. */
	if (!event)
		return;
	g_free(event->name);
	g_free(event->filter);
	g_free(event->cgroup);
	g_free(event->pmu);
	g_free(event->cpus);
	g_free(event->merged_name);
	g_free(event->unit);
	g_free(event->unsupported);
	g_free(event);
}

GPtrArray *events_new(void)
{
	return g_ptr_array_new_with_free_func(event_free);
}

struct event *events_add_copy(GPtrArray *events, const struct event *event)
{
	struct event *copy = g_memdup2(event, sizeof(*event));

	copy->leader = copy;
	copy->name = g_strdup(event->name);
	copy->filter = g_strdup(event->filter);
	copy->cgroup = g_strdup(event->cgroup);
	copy->pmu = g_strdup(event->pmu);
	copy->cpus = cpus_copy(event->cpus);
	copy->merged_name = g_strdup(event->merged_name);
	copy->unit = g_strdup(event->unit);
	copy->unsupported = g_strdup(event->unsupported);
	g_ptr_array_add(events, copy);
	return copy;
}

struct event *events_add(GPtrArray *events, const char *name, uint32_t type, uint64_t config)
{
	const struct event event = {
		.name = (char *)name,
		.attr = { .type = type, .size = sizeof(event.attr), .config = config },
		.scale = 1,
	};

	return events_add_copy(events, &event);
}

struct event *events_add_dummy(GPtrArray *events)
{
	struct event *dummy =
		events_add(events, "dummy:u", PERF_TYPE_SOFTWARE, PERF_COUNT_SW_DUMMY);

	dummy->attr.exclude_kernel = dummy->attr.exclude_hv = 1;
	dummy->levels_given = true;
	return dummy;
}

void events_add_enabled_dummies(GPtrArray *events)
{
	g_autoptr(GHashTable) cgroups = g_hash_table_new(g_str_hash, g_str_equal);

	for (guint i = 0, count = events->len; i < count; i++) {
		const struct event *event = events->pdata[i];
		struct event *dummy;

		if (event->tool || (event->uncore && g_hash_table_size(cgroups)) ||
		    !g_hash_table_add(cgroups, event->cgroup ?: ""))
			continue;
		dummy = events_add_dummy(events);
		dummy->cgroup = g_strdup(event->cgroup);
		dummy->stays_enabled = true;
	}
}

GPtrArray *events_copy(const GPtrArray *events)
{
	GPtrArray *copies = events_new();
	struct event *leader = NULL;

	for (unsigned int i = 0; i < events->len; i++) {
		const struct event *event = events->pdata[i];
		struct event *copy = events_add_copy(copies, event);

		if (event->leader == event)
			leader = copy;
		copy->leader = leader;
	}
	return copies;
}

void event_join(struct event *member, struct event *leader)
{
	member->leader = leader;
	if (member == leader)
		return;
	/* Only a group's leader may be pinned or exclusive. */
	leader->attr.pinned |= member->attr.pinned;
	leader->attr.exclusive |= member->attr.exclusive;
	member->attr.pinned = member->attr.exclusive = 0;
}

bool event_opens_on(const struct event *event, int cpu)
{
	return !event->unsupported && !event->tool &&
	       (!event->cpus || cpu < 0 || cpus_has(event->cpus, cpu));
}

void event_name_modifiers(struct event *event, const char *modifiers)
{
	char *name = event->name;
	bool needs_colon = !event->name_has_modifiers && !g_str_has_suffix(name, "/");

	if (event->name_given || !*modifiers)
		return;
	event->name = g_strconcat(name, needs_colon ? ":" : "", modifiers, NULL);
	event->name_has_modifiers = true;
	g_free(name);
}

bool event_is(const struct perf_event_attr *attr, uint32_t type, uint64_t config)
{
	bool names_pmu = type == PERF_TYPE_HARDWARE || type == PERF_TYPE_HW_CACHE;

	return attr->type == type &&
	       (names_pmu ? attr->config & PERF_HW_EVENT_MASK : attr->config) == config;
}

bool event_is_clock(const struct perf_event_attr *attr)
{
	return event_is(attr, PERF_TYPE_SOFTWARE, PERF_COUNT_SW_CPU_CLOCK) ||
	       event_is(attr, PERF_TYPE_SOFTWARE, PERF_COUNT_SW_TASK_CLOCK);
}

bool event_is_cycles_of_one_mode(const struct perf_event_attr *attr)
{
	return attr->exclude_user != attr->exclude_kernel &&
	       (event_is(attr, PERF_TYPE_HARDWARE, PERF_COUNT_HW_CPU_CYCLES) ||
		event_is(attr, PERF_TYPE_HARDWARE, PERF_COUNT_HW_REF_CPU_CYCLES));
}
