/* SPDX-License-Identifier: GPL-2.0 */
/*
 * How much CPU time a workload used in a --time span, in a run without a listener. Such a run reads
 * the workload's CPU time only about once a second, because that interrupts it. So a span's edges
 * fall between two readings, and the samples' time stamps have to show what was inside.
 */
#ifndef PERFX_LEDGER_SPAN_TIME_H
#define PERFX_LEDGER_SPAN_TIME_H

#include "ledger/notes.h"
#include "ledger/window.h"

/* It starts as zeroes. */
struct span_time {
	/* The two latest moments at which the CPU time was read. */
	uint64_t previous_reading, latest_reading;
	/* The CPU time of the whole run, and that between readings which an edge falls between. */
	double all_ns, cut_ns;
	/* The first sampled event that stands for CPU time, the sums of its periods, and a count.
	 */
	const struct perf_event_attr *clock;
	double all_periods, inside_periods, inside_clock_samples;
	/* The samples of any event, and those of them that are inside the span. */
	double all_samples, inside_samples;
	/* Records were lost, or sampling was throttled. */
	bool has_gaps;
};

/* Takes each usage note. Returns when the CPU time in it began, which may be before the note. */
uint64_t span_time_add_usage(struct span_time *span, const struct window *window,
			     const struct usage_note *usage);
/* Takes each sample of the file. @attr is kept, and compared by address. */
void span_time_add_sample(struct span_time *span, const struct perf_event_attr *attr,
			  uint64_t period, bool inside);
/*
 * @even_ns is the span's CPU time if the workload ran evenly between readings. Returns that if it
 * must be nearly right, else the time by the samples if that must be, and else NAN.
 */
double span_time_ns(const struct span_time *span, double even_ns);

#endif
