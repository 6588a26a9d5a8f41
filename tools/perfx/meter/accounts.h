/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Who costs what. The kernel keeps a running total for each event, and moves it
 * to one row for closed events when the event goes. Readings taken now and then
 * become each profiler's cost over a span, which outlives the profiler's events.
 */
#ifndef PERFX_METER_ACCOUNTS_H
#define PERFX_METER_ACCOUNTS_H

#include "base/error.h"
#include "ledger/bill.h"

#include <linux/perf_overhead.h>
#include <stdint.h>

/* A profiler's events of one type, config and rate: usually one on each CPU. */
struct profiler_event {
	struct perf_overhead_account sample; /* any one of them */
	unsigned int count;
	uint64_t time_ns;
};

struct profiler {
	enum perf_overhead_owner owner;
	uint32_t pid;  /* 0 if it has none, or none in this PID namespace */
	char comm[16]; /* "[kernel]", "[closed]" and "[unattributed]" for those owners */
	uint64_t time_ns;
	uint64_t hits[NR_KINDS];
	double estimated_ns; /* NAN unless accounts_share_estimate() has known better */
	GArray *events;	     /* struct profiler_event, the costliest first */
};

typedef struct accounts accounts_t;

/* Every event on the machine, as struct perf_overhead_account. @fd is any listener. */
GArray *accounts_read(int fd, GError **error);

/* The first span starts at @reading. */
struct accounts *accounts_new(const GArray *reading);
void accounts_update(struct accounts *accounts, const GArray *reading);
/*
 * Ends a span at the last reading. Returns its struct profiler, the costliest
 * first: all that had an event open, and the rows for no one if they cost anything.
 */
GArray *accounts_take(struct accounts *accounts);
/*
 * Shares out what @cost estimates for the span: a kind's estimate by hits where
 * events have hits of that kind, and the rest by measured time.
 */
void accounts_share_estimate(GArray *profilers, const struct bill_cost *cost);
void accounts_free(struct accounts *accounts);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(accounts_t, accounts_free)

#endif
