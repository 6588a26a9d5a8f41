// SPDX-License-Identifier: GPL-2.0
#include "calibrate/experiment_probes.h"

#include "probes/programs.h"

#include <errno.h>

/* Each hook takes a grace period to detach, so those that the loop hardly passes are left out. */
static uint32_t slots_of(const struct experiment *experiment)
{
	if (experiment->loop.kind == LOOP_FAULT)
		return SLOT_BIT(SLOT_FAULT);
	if (experiment->loop.kind == LOOP_FORK)
		return SLOT_BIT(experiment->kind) | SLOT_BIT(PERF_SCHED_OVERHEAD);
	if (experiment->kind == PERF_DEFERRED_OVERHEAD)
		return SLOT_BIT(experiment->kind) | SLOT_BIT(PERF_TIMER_OVERHEAD);
	return SLOT_BIT(experiment->kind);
}

bool experiment_probes_attach(const struct experiment *experiment, GError **error)
{
	programs_set_control(experiment->programs,
			     (struct probe_control){ experiment->idle_probes ? ALL_SLOTS : 0, 0 });
	return !programs_attach(experiment->programs, slots_of(experiment)) ||
	       fail(error, ENOTSUP, "the kernel refuses the probes for %s",
		    overhead_kind_name(experiment->kind));
}

void experiment_probes_detach(const struct experiment *experiment)
{
	programs_detach(experiment->programs, ALL_SLOTS);
}

void experiment_probes_read(const struct experiment *experiment, struct overhead_totals *totals)
{
	g_autoptr(GArray) cpus = g_array_new(false, false, sizeof(struct probe_cpu));

	programs_read_cpus(experiment->programs, cpus);
	for (guint cpu = 0; cpu < cpus->len; cpu++) {
		for (unsigned int slot = 0; slot < NR_SLOTS; slot++) {
			const struct slot_totals *slot_totals =
				&g_array_index(cpus, struct probe_cpu, cpu).totals[slot];
			struct perf_overhead_entry *entry = &totals->entries[kind_of(slot)];

			entry->count += experiment->idle_probes ? slot_totals->idle_runs
								: slot_totals->count;
			entry->nested += slot_totals->nested;
			entry->time += slot_totals->time;
		}
	}
}
