// SPDX-License-Identifier: GPL-2.0
/* Derives the metric beside a count: its ratio to another count, or to time. */
#include "analysis/counts.h"

#include <math.h>

#include "base/clock.h"
#include "events/generic.h"

#define HARDWARE(over, under) PERF_TYPE_HARDWARE, PERF_COUNT_HW_##over, PERF_COUNT_HW_##under
#define MISSES(cache) \
	PERF_TYPE_HW_CACHE, CACHE_CONFIG(cache, READ, MISS), CACHE_CONFIG(cache, READ, ACCESS)

static const struct ratio {
	uint32_t type;
	uint64_t over, under;
	bool percent;
	const char *unit;
} ratios[] = {
	{ HARDWARE(INSTRUCTIONS, CPU_CYCLES), false, "insn per cycle" },
	{ HARDWARE(BRANCH_MISSES, BRANCH_INSTRUCTIONS), true, "of all branches" },
	{ HARDWARE(CACHE_MISSES, CACHE_REFERENCES), true, "of all cache refs" },
	{ HARDWARE(STALLED_CYCLES_FRONTEND, CPU_CYCLES), true, "frontend cycles idle" },
	{ HARDWARE(STALLED_CYCLES_BACKEND, CPU_CYCLES), true, "backend cycles idle" },
	{ MISSES(L1D), true, "of all L1-dcache accesses" },
	{ MISSES(L1I), true, "of all L1-icache accesses" },
	{ MISSES(LL), true, "of all LL-cache accesses" },
	{ MISSES(DTLB), true, "of all dTLB cache accesses" },
	{ MISSES(ITLB), true, "of all iTLB cache accesses" },
};

/* The indexes of the events that an event's count is divided by, or -1. */
struct divisors {
	const struct ratio *ratio;
	int under, clock;
};

/* instructions:u over cycles:k would mean nothing. */
static bool count_alike(const struct event *a, const struct event *b)
{
	return a->attr.exclude_user == b->attr.exclude_user &&
	       a->attr.exclude_kernel == b->attr.exclude_kernel &&
	       a->attr.exclude_idle == b->attr.exclude_idle &&
	       a->attr.exclude_host == b->attr.exclude_host && !g_strcmp0(a->pmu, b->pmu);
}

static struct divisors find_divisors(const GPtrArray *events, const struct event *event)
{
	struct divisors divisors = { NULL, -1, -1 };
	const struct ratio *ratio = NULL;

	for (size_t i = 0; i < G_N_ELEMENTS(ratios); i++) {
		if (event_is(&event->attr, ratios[i].type, ratios[i].over))
			ratio = &ratios[i];
	}
	for (unsigned int i = 0; i < events->len && (ratio || divisors.clock < 0); i++) {
		const struct event *other = events->pdata[i];

		if (g_strcmp0(other->cgroup, event->cgroup) != 0)
			continue;
		if (divisors.clock < 0 && event_is_clock(&other->attr))
			divisors.clock = (int)i;
		/* A member of the same group ran at the same times, and so is the better match. */
		if (ratio && event_is(&other->attr, ratio->type, ratio->under) &&
		    count_alike(event, other) &&
		    (divisors.under < 0 || other->leader == event->leader))
			divisors.under = (int)i;
	}
	divisors.ratio = ratio;
	return divisors;
}

/* Returns NAN unless the event at @index has a count that can be divided by. */
static double divisor(const struct count_table *counts, const struct count_row *row, int index)
{
	const struct count_row *other =
		index < 0 ? NULL : count_table_row(counts, (unsigned int)index, row->aggr.key);

	return other && other->counts.mean > 0 ? other->counts.mean : NAN;
}

static void set_metric(struct count_row *row, double value, const char *unit)
{
	row->metric = isfinite(value) ? value : NAN;
	row->metric_unit = isfinite(value) ? unit : NULL;
}

static void set_rate(struct count_row *row, double per_second)
{
	static const char *const units[] = { "/sec", "K/sec", "M/sec", "G/sec" };
	size_t unit = 0;

	for (; per_second >= 1000 && unit + 1 < G_N_ELEMENTS(units); unit++)
		per_second /= 1000;
	set_metric(row, per_second, units[unit]);
}

static void derive(const struct count_table *counts, struct count_row *row,
		   const struct divisors *divisors)
{
	const struct perf_event_attr *attr = &row->event->attr;
	double count = row->counts.mean, under = divisor(counts, row, divisors->under);
	double clock_ns = divisor(counts, row, divisors->clock);

	if (event_is_clock(attr)) {
		set_metric(row, count / counts->elapsed.mean, "CPUs utilized");
	} else if (!isnan(under)) {
		row->metric_is_percent = divisors->ratio->percent;
		set_metric(row, (row->metric_is_percent ? 100 : 1) * count / under,
			   divisors->ratio->unit);
	} else if (event_is(attr, PERF_TYPE_HARDWARE, PERF_COUNT_HW_CPU_CYCLES)) {
		set_metric(row, count / clock_ns, "GHz");
	} else if (!row->event->unit && !row->event->tool) {
		set_rate(row, count / clock_ns * NS_PER_S);
	}
}

void count_table_derive_metrics(struct count_table *counts, const GPtrArray *events)
{
	g_autofree struct divisors *divisors = g_new(struct divisors, events->len);

	for (unsigned int i = 0; i < events->len; i++)
		divisors[i] = find_divisors(events, events->pdata[i]);
	for (unsigned int i = 0; i < counts->rows->len; i++) {
		struct count_row *row = counts->rows->pdata[i];

		derive(counts, row, &divisors[row->index]);
	}
}
