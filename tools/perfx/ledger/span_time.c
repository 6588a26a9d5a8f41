// SPDX-License-Identifier: GPL-2.0
#include "ledger/span_time.h"

#include "ledger/numbers.h"

/* A span's CPU time is given only if no more than this share of it is in doubt. */
#define MAX_DOUBT 0.25
/* Each edge of a span may gain or lose one sample. */
#define EDGES 2

uint64_t span_time_add_usage(struct span_time *span, const struct window *window,
			     const struct usage_note *usage)
{
	double share;

	if (!span->latest_reading)
		span->previous_reading = span->latest_reading = usage->begin;
	if (!usage->workload_ns)
		return usage->begin;
	/* One reading gives a note for each CPU, all with the same end. */
	if (usage->end > span->latest_reading) {
		span->previous_reading = span->latest_reading;
		span->latest_reading = usage->end;
	}
	share = window_share(window, span->previous_reading, usage->end);
	span->all_ns += (double)usage->workload_ns;
	if (share > 0 && share < 1 && window_has(window, 0, (int)usage->cpu))
		span->cut_ns += (double)usage->workload_ns;
	return span->previous_reading < usage->end ? span->previous_reading : usage->end;
}

static bool is_timer(const struct perf_event_attr *attr)
{
	return source_of(attr->type, attr->config) == SOURCE_TIMER;
}

/* On a hybrid CPU, the config's upper half names one kind of core, and the event misses the rest.
 */
static bool counts_all_cycles(const struct perf_event_attr *attr)
{
	return attr->type == PERF_TYPE_HARDWARE && attr->config == PERF_COUNT_HW_CPU_CYCLES &&
	       !attr->exclude_kernel && !attr->exclude_user;
}

void span_time_add_sample(struct span_time *span, const struct perf_event_attr *attr,
			  uint64_t period, bool inside)
{
	if (!span->clock && (is_timer(attr) || counts_all_cycles(attr)))
		span->clock = attr;
	span->all_samples++;
	span->inside_samples += inside;
	if (attr != span->clock)
		return;
	span->all_periods += (double)period;
	span->inside_periods += inside ? (double)period : 0;
	span->inside_clock_samples += inside;
}

static double time_by_samples(const struct span_time *span)
{
	double ns = span->all_ns * fraction(span->inside_periods, span->all_periods);
	double doubt_ns = EDGES * fraction(ns, span->inside_clock_samples);

	if (!ns)
		return NAN;
	/* A timer's periods are CPU time. What they leave out may all have been inside the span. */
	if (is_timer(span->clock))
		doubt_ns += fabs(span->all_ns - span->all_periods);
	else if (span->has_gaps)
		return NAN;
	return doubt_ns <= MAX_DOUBT * ns ? ns : NAN;
}

double span_time_ns(const struct span_time *span, double even_ns)
{
	return span->cut_ns <= MAX_DOUBT * even_ns ? even_ns : time_by_samples(span);
}
