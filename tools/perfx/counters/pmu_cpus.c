// SPDX-License-Identifier: GPL-2.0
#include "counters/pmu_cpus.h"

#include <errno.h>
#include <math.h>

#include "os/access.h"

static bool names_its_pmu(const struct perf_event_attr *attr)
{
	return (attr->type == PERF_TYPE_HARDWARE || attr->type == PERF_TYPE_HW_CACHE) &&
	       attr->config >> PERF_PMU_TYPE_SHIFT;
}

static bool lacks_extended_type(const struct perf_event_attr *named)
{
	struct perf_event_attr cycles = perf_dummy_attr();
	int code;

	cycles.type = PERF_TYPE_HARDWARE;
	cycles.exclude_guest = 1;
	cycles.config = PERF_COUNT_HW_CPU_CYCLES | (named->config & ~(uint64_t)PERF_HW_EVENT_MASK);
	code = perf_try(&cycles, 0, -1);
	cycles.config = PERF_COUNT_HW_CPU_CYCLES;
	return (code == ENOENT || code == EINVAL) && !perf_try(&cycles, 0, -1);
}

void pmu_cpus_fit_generic_events(struct counters *counters)
{
	const GPtrArray *events = counters->plan.events;
	bool lacking = false;

	for (unsigned int i = 0; i < events->len; i++) {
		struct event *event = events->pdata[i];

		if (!event->cpus || !names_its_pmu(&event->attr))
			continue;
		if (!lacking && !lacks_extended_type(&event->attr))
			return;
		lacking = counters->plan.per_cpu = true;
		event->attr.config &= PERF_HW_EVENT_MASK;
	}
}

/* Returns the CPU of @mask that counts for @cpu, which is the nearest one; or -1. */
static int reader_for(const struct cpus *mask, int cpu)
{
	static const char *const units[] = {
		"topology/thread_siblings_list", "topology/cluster_cpus_list",
		"cache/index3/shared_cpu_list",	 "topology/die_cpus_list",
		"topology/core_siblings_list",
	};

	if (cpus_has(mask, cpu))
		return cpu;
	for (size_t i = 0; i < G_N_ELEMENTS(units); i++) {
		g_autofree char *path =
			g_strdup_printf("/sys/devices/system/cpu/cpu%d/%s", cpu, units[i]);
		g_autofree struct cpus *unit = cpus_read(path, NULL);

		for (unsigned int j = 0; unit && j < mask->count; j++) {
			if (cpus_has(unit, mask->cpu[j]))
				return mask->cpu[j];
		}
	}
	return mask->count == 1 ? mask->cpu[0] : -1;
}

static struct cpus *one_for_each_unit(const struct cpus *mask, const struct cpus *chosen)
{
	g_autoptr(GHashTable) readers = g_hash_table_new(NULL, NULL);
	g_autofree struct cpus *online = cpus_online(NULL);
	struct cpus *fitted = cpus_copy(chosen);

	fitted->count = 0;
	for (unsigned int i = 0; i < chosen->count; i++) {
		int cpu = chosen->cpu[i];
		int reader = online && !cpus_has(online, cpu) ? -1 : reader_for(mask, cpu);

		if (reader >= 0 && (reader == cpu || !cpus_has(chosen, reader)) &&
		    g_hash_table_add(readers, GINT_TO_POINTER(reader)))
			fitted->cpu[fitted->count++] = cpu;
	}
	return fitted;
}

void pmu_cpus_fit_uncore_events(struct counters *counters)
{
	g_autoptr(GHashTable) by_mask =
		g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
	const struct target *target = counters->plan.target;

	for (unsigned int i = 0; target->cpus && i < counters->plan.events->len; i++) {
		struct event *event = counters->plan.events->pdata[i];
		g_autofree char *mask =
			event->uncore && event->cpus ? cpus_format(event->cpus) : NULL;

		if (!mask)
			continue;
		if (!g_hash_table_contains(by_mask, mask))
			g_hash_table_insert(by_mask, g_strdup(mask),
					    one_for_each_unit(event->cpus, target->cpus));
		g_free(event->cpus);
		event->cpus = cpus_copy(g_hash_table_lookup(by_mask, mask));
	}
}

bool counter_is_confined(const struct counter *counter)
{
	return counter->tid != -1 &&
	       (counter->cpu >= 0 || counter->event->cpus || counter->event->leader->cpus);
}

static bool covers_all_cpus(const struct counters *counters)
{
	g_autoptr(GHashTable) pmus = g_hash_table_new(g_str_hash, g_str_equal);

	for (unsigned int i = 0; !counters->plan.target->cpus && i < counters->all->len; i++) {
		const struct counter *counter = counters->all->pdata[i];
		const struct event *event = counter->event;

		if (counter->cpu >= 0 && !event->cpus && !event->leader->cpus)
			return true;
		if (event->nr_core_pmus && g_hash_table_add(pmus, event->pmu) &&
		    g_hash_table_size(pmus) == event->nr_core_pmus)
			return true;
	}
	return false;
}

/* Counters with the same key can count on the same CPUs. A group runs where its PMU's events can.
 */
static gpointer place_of(const struct counters *counters, const struct counter *counter)
{
	const GPtrArray *events = counters->plan.events;
	const struct event *leader = counter->event->leader;
	unsigned int i = counter->index;

	if (counter->cpu >= 0)
		return GINT_TO_POINTER(counter->cpu + 1);
	while (events->pdata[i] != leader)
		i--;
	for (; i < events->len && ((const struct event *)events->pdata[i])->leader == leader; i++) {
		const struct event *member = events->pdata[i];

		if (member->nr_core_pmus && !member->unsupported)
			return (gpointer)g_intern_string(member->pmu);
	}
	return NULL;
}

/*
 * The task's time is shared among the places in proportion to each one's longest running time. That
 * is exact if each place has an event that is never multiplexed. For example, of 100 ms enabled,
 * cycles ran 30 ms on the small cores and 20 on the large; they are taken to have had 60 and 40.
 */
static void fit_times(const struct counters *counters, const GArray *chosen, struct count *counts)
{
	const unsigned int *index = (const unsigned int *)chosen->data;
	g_autoptr(GHashTable) longest = g_hash_table_new(NULL, NULL);
	uint64_t task_ns = 0, running_ns = 0;

	for (unsigned int i = 0; i < chosen->len; i++) {
		gpointer place = place_of(counters, counters->all->pdata[index[i]]);
		const struct count *best = g_hash_table_lookup(longest, place);
		struct count *count = &counts[index[i]];

		/* A child that exits while a counter is off its PMU may not add its enabled time.
		 */
		task_ns = MAX(task_ns, count->enabled_ns);
		if (!place || (best && best->running_ns >= count->running_ns))
			continue;
		running_ns += count->running_ns - (best ? best->running_ns : 0);
		g_hash_table_insert(longest, place, count);
	}
	for (unsigned int i = 0; running_ns && i < chosen->len; i++) {
		const struct count *best = g_hash_table_lookup(
			longest, place_of(counters, counters->all->pdata[index[i]]));
		double stretch = fmax((double)task_ns / (double)running_ns, 1);

		if (best)
			counts[index[i]].enabled_ns =
				(uint64_t)((double)best->running_ns * stretch);
	}
}

bool pmu_cpus_fit_times(const struct counters *counters, struct count *counts)
{
	struct counter *const *all = (struct counter **)counters->all->pdata;

	if (target_is_cpus(counters->plan.target) || !covers_all_cpus(counters))
		return false;
	for (unsigned int first = 0, end; first < counters->all->len; first = end) {
		/* Events that are not inherited cover fewer tasks than the others. */
		g_autoptr(GArray) inherited = g_array_new(false, false, sizeof(end));
		g_autoptr(GArray) others = g_array_new(false, false, sizeof(end));

		for (end = first; end < counters->all->len && all[end]->tid == all[first]->tid;
		     end++)
			g_array_append_val(all[end]->event->attr.inherit ? inherited : others, end);
		fit_times(counters, inherited, counts);
		fit_times(counters, others, counts);
	}
	return true;
}
