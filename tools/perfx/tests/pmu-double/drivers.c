// SPDX-License-Identifier: GPL-2.0
#include "drivers.h"

#include <errno.h>
#include <stddef.h>

#define TOPDOWN_SLOTS 0x0400

static bool is_generic(const struct perf_event_attr *attr)
{
	return attr->type == PERF_TYPE_HARDWARE || attr->type == PERF_TYPE_HW_CACHE;
}

static bool is_cycles(const struct perf_event_attr *attr)
{
	return attr->type == PERF_TYPE_HARDWARE && !(__u32)attr->config;
}

static bool is_slots(const struct perf_event_attr *attr)
{
	return attr->type == PERF_TYPE_RAW && attr->config == TOPDOWN_SLOTS;
}

static bool is_topdown_metric(const struct perf_event_attr *attr)
{
	return attr->type == PERF_TYPE_RAW && (attr->config & 0xf8ff) == 0x8000;
}

bool needs_general_counter(const struct played_event *event)
{
	const struct perf_event_attr *attr = &event->attr;

	if (event->pmu->driver == DRIVER_INTEL)
		return !is_cycles(attr) && !is_slots(attr) && !is_topdown_metric(attr);
	return event->pmu->driver != DRIVER_UNCORE && !attr->precise_ip;
}

/* See intel_pmu_hw_config() and intel_pmu_large_pebs_flags(). */
bool uses_large_pebs(const struct played_event *event)
{
	const struct perf_event_attr *attr = &event->attr;
	__u64 allowed = PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_ADDR | PERF_SAMPLE_ID |
			PERF_SAMPLE_CPU | PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_PERIOD |
			PERF_SAMPLE_DATA_SRC | (attr->use_clockid ? 0 : PERF_SAMPLE_TIME);

	return event->pmu->driver == DRIVER_INTEL && attr->precise_ip && !attr->freq &&
	       (attr->watermark || !attr->wakeup_events) && !(attr->sample_type & ~allowed);
}

/* See intel_pmu_hw_config(). */
static int intel_init(const struct played_event *event)
{
	const struct perf_event_attr *leader = &event->leader->attr;

	if (is_topdown_metric(&event->attr) &&
	    (event->attr.sample_period || !is_slots(leader) || leader->sample_period))
		return EINVAL;
	return 0;
}

/* See forward_event_to_ibs(), and PERF_PMU_CAP_NO_EXCLUDE in perf_try_init_event(). */
static int amd_init(const struct perf_event_attr *attr)
{
	if (!attr->precise_ip)
		return 0;
	if (attr->precise_ip > 2)
		return EOPNOTSUPP;
	if (!is_cycles(attr))
		return ENOENT;
	if (!attr->sample_period || attr->exclude_user || attr->exclude_kernel ||
	    attr->exclude_hv || attr->exclude_idle || attr->exclude_host || attr->exclude_guest)
		return EINVAL;
	return 0;
}

/* See uncore_pmu_event_init(). Any CPU of a package reads that package's box. */
static int uncore_init(const struct played_event *event)
{
	return event->attr.sample_period || event->cpu < 0 ? EINVAL : 0;
}

static bool serves_cpu(const struct played_pmu *pmu, int cpu)
{
	return pmu->cpu < 0 || cpu < 0 || cpu == pmu->cpu;
}

/* See perf_init_event(). A generic event that names no PMU goes to PERF_TYPE_RAW's, if any. */
static const struct played_pmu *find_pmu(const struct played_pmu *pmus, unsigned int count,
					 const struct played_event *event)
{
	bool generic = is_generic(&event->attr);
	unsigned int named = generic ? event->attr.config >> 32 : event->attr.type;

	for (const struct played_pmu *pmu = pmus; pmu < pmus + count; pmu++) {
		if (pmu->type == (named ?: PERF_TYPE_RAW))
			return generic && named && pmu->driver == DRIVER_OLD_ARM ? NULL : pmu;
	}
	for (const struct played_pmu *pmu = pmus; !named && pmu < pmus + count; pmu++) {
		if (pmu->driver != DRIVER_UNCORE && serves_cpu(pmu, event->cpu))
			return pmu;
	}
	return NULL;
}

int drivers_init_event(const struct played_pmu *pmus, unsigned int count,
		       struct played_event *event)
{
	event->pmu = find_pmu(pmus, count, event);
	if (!event->pmu || !serves_cpu(event->pmu, event->cpu))
		return ENOENT;
	/* validate_group() tries the group on an empty PMU, so it does not see the watchdog. */
	if (event->leader->pmu != event->pmu ||
	    event->leader->group_counters + needs_general_counter(event) > COUNTERS)
		return EINVAL;
	switch (event->pmu->driver) {
	case DRIVER_INTEL:
		return intel_init(event);
	case DRIVER_AMD:
		return amd_init(&event->attr);
	case DRIVER_UNCORE:
		return uncore_init(event);
	default:
		return 0;
	}
}
