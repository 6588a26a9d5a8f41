// SPDX-License-Identifier: GPL-2.0
#include "cli/stat.h"

#include <math.h>

#include "base/sysfs.h"
#include "counters/pmu_cpus.h"
#include "os/proc.h"

struct counter_reading {
	struct count now, before;
	struct aggr_id aggr;
	bool new_cpu;
};

struct readings {
	const struct counters *counters;
	enum count_split split;
	/* Parallel to counters->all. */
	GArray *all;
	/* Which pairs of an event and a CPU have had a counter. */
	GHashTable *seen;
};

static int topology(int cpu, const char *name)
{
	int64_t id = 0;

	sysfs_number(&id, "/sys/devices/system/cpu/cpu%d/topology/%s", cpu, name);
	/* The file holds -1 where the firmware does not say. */
	return (int)MAX(id, 0);
}

static struct aggr_id topology_aggr_id(enum count_split split, int cpu)
{
	int socket = topology(cpu, "physical_package_id");
	int die = split == SPLIT_SOCKET ? 0 : topology(cpu, "die_id");
	int core = split == SPLIT_CORE ? topology(cpu, "core_id") : 0;
	struct aggr_id aggr = { .key = (uint64_t)socket << 44 | (uint64_t)die << 32 |
				       (uint64_t)core };

	if (split == SPLIT_SOCKET)
		g_snprintf(aggr.label, sizeof(aggr.label), "S%d", socket);
	else if (split == SPLIT_DIE)
		g_snprintf(aggr.label, sizeof(aggr.label), "S%d-D%d", socket, die);
	else
		g_snprintf(aggr.label, sizeof(aggr.label), "S%d-D%d-C%d", socket, die, core);
	return aggr;
}

static struct aggr_id aggr_id_of(enum count_split split, const struct counter *counter)
{
	struct aggr_id aggr = { 0 };
	struct proc_task task;

	if (count_split_is_topology(split))
		return topology_aggr_id(split, counter->cpu);
	if (split == SPLIT_CPU) {
		aggr.key = (uint64_t)counter->cpu;
		g_snprintf(aggr.label, sizeof(aggr.label), "CPU%d", counter->cpu);
	} else if (split == SPLIT_THREAD) {
		aggr.key = (uint64_t)counter->tid;
		g_snprintf(aggr.label, sizeof(aggr.label), "%s-%d",
			   proc_task(counter->tid, &task) ? task.comm : "", counter->tid);
	}
	return aggr;
}

void readings_adopt(struct readings *readings)
{
	const GPtrArray *counters = readings->counters->all;

	for (unsigned int i = readings->all->len; i < counters->len; i++) {
		const struct counter *counter = counters->pdata[i];
		const struct counter *last = i ? counters->pdata[i - 1] : NULL;
		unsigned int pair =
			counter->index * (CPUS_MAX + 1) + (unsigned int)(counter->cpu + 1);
		struct counter_reading reading = {
			.new_cpu = g_hash_table_add(readings->seen, GUINT_TO_POINTER(pair)),
		};

		if (last && last->cpu == counter->cpu && last->tid == counter->tid)
			reading.aggr =
				g_array_index(readings->all, struct counter_reading, i - 1).aggr;
		else
			reading.aggr = aggr_id_of(readings->split, counter);
		g_array_append_val(readings->all, reading);
	}
}

struct readings *readings_new(const struct counters *counters, enum count_split split)
{
	struct readings *readings = g_new(struct readings, 1);

	*readings = (struct readings){ counters, split,
				       g_array_new(false, false, sizeof(struct counter_reading)),
				       g_hash_table_new(NULL, NULL) };
	readings_adopt(readings);
	return readings;
}

bool readings_take(struct readings *readings, GError **error)
{
	for (unsigned int i = 0; i < readings->all->len; i++) {
		struct counter_reading *reading =
			&g_array_index(readings->all, struct counter_reading, i);

		if (!counter_read(readings->counters->all->pdata[i], &reading->now, error))
			return false;
		/* A pinned event that has lost its counter reads as nothing from then on. */
		if (reading->now.enabled_ns < reading->before.enabled_ns)
			reading->before = reading->now;
	}
	return true;
}

static void give_times(const GPtrArray *events, struct count_table *counts,
		       const struct run_times *times)
{
	static const struct aggr_id nowhere = { .key = UINT64_MAX };
	const double by_tool[] = { [TOOL_DURATION] = times->elapsed,
				   [TOOL_USER_TIME] = times->user,
				   [TOOL_SYSTEM_TIME] = times->system };

	for (unsigned int i = 0; i < events->len; i++) {
		enum tool_event tool = ((const struct event *)events->pdata[i])->tool;
		struct reading reading = { 0 };

		if (!tool)
			continue;
		if (!isnan(by_tool[tool])) {
			reading.value = (uint64_t)by_tool[tool];
			reading.enabled_ns = reading.running_ns = (uint64_t)times->elapsed;
		}
		count_table_add(counts, i, counts->split ? &nowhere : &(struct aggr_id){ 0 },
				&reading);
	}
}

static struct count count_since(const struct count *before, const struct count *now)
{
	return (struct count){
		.value = now->value - MIN(now->value, before->value),
		.enabled_ns = now->enabled_ns - before->enabled_ns,
		.running_ns = now->running_ns - MIN(now->running_ns, before->running_ns),
	};
}

static void give(const struct readings *readings, struct count_table *counts, bool whole,
		 const struct run_times *times)
{
	const struct counter_reading *all = (const struct counter_reading *)readings->all->data;
	g_autofree struct count *spans = g_new(struct count, readings->all->len);
	bool fitted;

	for (unsigned int i = 0; i < readings->all->len; i++)
		spans[i] = whole ? all[i].now : count_since(&all[i].before, &all[i].now);
	fitted = pmu_cpus_fit_times(readings->counters, spans);
	for (unsigned int i = 0; i < readings->all->len; i++) {
		const struct counter *counter = readings->counters->all->pdata[i];
		const struct reading reading = {
			.value = spans[i].value,
			.enabled_ns = spans[i].enabled_ns,
			.running_ns = spans[i].running_ns,
			.confined = !fitted && counter_is_confined(counter),
			.new_cpu = all[i].new_cpu,
		};

		if (!counter->event->stays_enabled)
			count_table_add(counts, counter->index, &all[i].aggr, &reading);
	}
	give_times(readings->counters->plan.events, counts, times);
	count_table_end_run(counts, times);
}

void readings_give_interval(struct readings *readings, struct count_table *counts,
			    uint64_t elapsed_ns)
{
	give(readings, counts, false, &(struct run_times){ (double)elapsed_ns, NAN, NAN });
	for (unsigned int i = 0; i < readings->all->len; i++) {
		struct counter_reading *at =
			&g_array_index(readings->all, struct counter_reading, i);

		at->before = at->now;
	}
}

void readings_give_total(const struct readings *readings, struct count_table *counts,
			 const struct run_times *times)
{
	give(readings, counts, true, times);
}

void readings_free(struct readings *readings)
{
	if (!readings)
		return;
	g_array_unref(readings->all);
	g_hash_table_unref(readings->seen);
	g_free(readings);
}
