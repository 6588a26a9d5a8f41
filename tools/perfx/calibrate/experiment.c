// SPDX-License-Identifier: GPL-2.0
#include "calibrate/experiment.h"

#include <sched.h>
#include <time.h>

#include "events/pmu.h"

struct perf_event_attr *experiment_add_counter(struct experiment *experiment, uint32_t type,
					       uint64_t config)
{
	if (!experiment->events)
		experiment->events = events_new();
	return &events_add(experiment->events, "calibration", type, config)->attr;
}

struct perf_event_attr *experiment_add_sampler(struct experiment *experiment, uint32_t type,
					       uint64_t config, uint64_t period)
{
	struct perf_event_attr *attr = experiment_add_counter(experiment, type, config);

	attr->sample_period = period;
	attr->sample_type = PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME;
	attr->use_clockid = 1;
	attr->clockid = CLOCK_MONOTONIC;
	return attr;
}

/* Plain cycles would go to one kind of core, and never run if the loop is on the other. */
static void bind_to_this_cpu(struct event *cycles)
{
	g_autoptr(GPtrArray) pmus = pmus_load(NULL);
	int cpu = sched_getcpu();

	for (unsigned int i = 0; i < pmus->len; i++) {
		const struct pmu *pmu = pmus->pdata[i];

		if (!pmu->nr_core_pmus || !pmu->cpus || !cpus_has(pmu->cpus, cpu))
			continue;
		cycles->attr.config |= (uint64_t)pmu->type << PERF_PMU_TYPE_SHIFT;
		cycles->cpus = cpus_copy(pmu->cpus);
		cycles->cpus->count = 1;
		cycles->cpus->cpu[0] = cpu;
		return;
	}
}

struct perf_event_attr *experiment_add_cycles(struct experiment *experiment, uint64_t period)
{
	struct event *cycles;

	if (period)
		experiment_add_sampler(experiment, PERF_TYPE_HARDWARE, PERF_COUNT_HW_CPU_CYCLES,
				       period);
	else
		experiment_add_counter(experiment, PERF_TYPE_HARDWARE, PERF_COUNT_HW_CPU_CYCLES);
	cycles = experiment->events->pdata[experiment->events->len - 1];
	cycles->most_precise = period;
	bind_to_this_cpu(cycles);
	return &cycles->attr;
}
