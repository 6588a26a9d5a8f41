/* SPDX-License-Identifier: GPL-2.0 */
/* Fits events to PMUs that serve only some of the CPUs. */
#ifndef PERFX_COUNTERS_PMU_CPUS_H
#define PERFX_COUNTERS_PMU_CPUS_H

#include "counters/counters.h"

/*
 * Before Linux 6.6, Arm's driver refuses a generic event that names its PMU, and the kernel chooses
 * the PMU by the event's CPU instead. There, this takes the PMUs out of the configs, and sets
 * plan.per_cpu.
 */
void pmu_cpus_fit_generic_events(struct counters *counters);
/*
 * An uncore PMU's cpumask names one CPU for each package, die, cache or core, and any other CPU of
 * that unit reads the same counter. This moves such events to the CPUs of -C, one for each unit.
 */
void pmu_cpus_fit_uncore_events(struct counters *counters);

/*
 * A task's counter is enabled wherever the task runs, also on CPUs where it cannot count. This
 * cuts the enabled times of @counts, which is parallel to counters->all, to the time on each
 * counter's own CPUs, so that count_scaled() makes up for multiplexing alone. It returns false, and
 * changes nothing, if the counters do not cover all CPUs, since that time is then unknown.
 */
bool pmu_cpus_fit_times(const struct counters *counters, struct count *counts);
/* Returns whether @counter covers only some of the CPUs that its task may run on. */
bool counter_is_confined(const struct counter *counter);

#endif
