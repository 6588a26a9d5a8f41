/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The rules by which Linux 6.12's PMU drivers accept an event, for tests on machines without such
 * PMUs. They were written from the kernel's source, and have not been compared with hardware.
 */
#ifndef PERFX_TESTS_PMU_DOUBLE_DRIVERS_H
#define PERFX_TESTS_PMU_DOUBLE_DRIVERS_H

#include <linux/perf_event.h>
#include <stdbool.h>

/* Each core PMU has this many general counters, and the NMI watchdog holds one of them. */
#define COUNTERS 4
#define FREE_COUNTERS (COUNTERS - 1)

enum driver {
	DRIVER_INTEL,
	DRIVER_AMD,
	DRIVER_ARM,
	/* arm_pmu before Linux 6.6, without PERF_PMU_CAP_EXTENDED_HW_TYPE. */
	DRIVER_OLD_ARM,
	DRIVER_UNCORE,
};

struct played_pmu {
	char name[64];
	unsigned int type;
	enum driver driver;
	/* The one CPU of a kind of core, or -1 if the PMU serves all. */
	int cpu;
};

struct played_event {
	struct perf_event_attr attr;
	int cpu;
	/* NULL while the descriptor is not one of a played event. */
	const struct played_pmu *pmu;
	struct played_event *leader;
	/* For a leader, the general counters that its group needs. */
	unsigned int group_counters;
};

/* Sets event->pmu to one of the @count @pmus. Returns the errno of a refusal, or 0. */
int drivers_init_event(const struct played_pmu *pmus, unsigned int count,
		       struct played_event *event);
bool needs_general_counter(const struct played_event *event);
bool uses_large_pebs(const struct played_event *event);

#endif
