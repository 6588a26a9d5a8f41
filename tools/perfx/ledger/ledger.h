/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A ledger collects the kernel's overhead records and perfx's own notes (ledger/notes.h) about a
 * run, and works out the bill. It does no I/O, and its memory grows with the number of listeners
 * and CPUs, not with the length of the run. In a live run a meter feeds it; otherwise the reader of
 * a file does, in the order in which the notes were written.
 */
#ifndef PERFX_LEDGER_LEDGER_H
#define PERFX_LEDGER_LEDGER_H

#include "ledger/bill.h"
#include "ledger/task_activity.h"
#include "perfdata/carrier.h"

/* The part of a run to bill. All zeroes mean the whole of it. */
struct ledger_window {
	/* These are on the samples' clock. An @until of 0 means no end. */
	uint64_t from, until;
	/* The CPUs' numbers, which ledger_new() copies. */
	const int *cpus;
	size_t nr_cpus;
};

typedef struct ledger ledger_t;

/* @window may be NULL. */
struct ledger *ledger_new(const struct ledger_window *window);
void ledger_free(struct ledger *ledger);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ledger_t, ledger_free)

/*
 * A file's reader calls this before any note or record that has a time. It says when the run began,
 * and replaces the window's times, which may have been given as offsets from that.
 */
void ledger_set_times(struct ledger *ledger, uint64_t begin, uint64_t from, uint64_t until);
/* Says that the run lasted until @time at least. Returns the latest such time, notes included. */
uint64_t ledger_extend(struct ledger *ledger, uint64_t time);

/*
 * Takes the payload of a carrier record, or with CARRIER_OVERHEAD a raw PERF_RECORD_OVERHEAD from
 * its header on. Types that are not the ledger's are ignored. Fails if the payload is damaged.
 */
bool ledger_add_note(struct ledger *ledger, unsigned int type, const void *payload, size_t size,
		     GError **error);

/* Calls ledger_add_note() for an opened carrier, unless a later perfx has changed its format. */
bool ledger_add_carrier(struct ledger *ledger, const struct carrier *carrier, GError **error);

/*
 * Takes each event of a file in order, before any note. @attr shows the scope of a recording that
 * perfx did not make, and @nr_ids how many listeners there must be in one that it did.
 */
void ledger_add_attr(struct ledger *ledger, const struct perf_event_attr *attr, size_t nr_ids);

/* In all of these, an unknown @time is 0 and an unknown @cpu -1. The ledger applies its window. */
void ledger_add_lost(struct ledger *ledger, uint64_t time, int cpu, uint64_t records);
/* Takes a PERF_RECORD_THROTTLE, or an UNTHROTTLE with @throttled false. */
void ledger_add_throttle(struct ledger *ledger, uint64_t time, int cpu, uint64_t stream_id,
			 bool throttled);

/*
 * Takes every sample of a file if the window is a span of time, those outside it too. @attr must
 * outlive the ledger. Without a listener, these show how much of the run is inside the span.
 */
void ledger_add_sample(struct ledger *ledger, uint64_t time, int cpu,
		       const struct perf_event_attr *attr, uint64_t period);
/* Takes a record that shows a task running. Without these, the bill does not say who paid. */
void ledger_add_activity(struct ledger *ledger, const struct task_activity *activity);

/* Returns the bill so far, which the caller frees. More notes may be added afterwards. */
struct bill *ledger_bill(const struct ledger *ledger);
/* Gives only the cost of @cpu, or with -1 of the run. It is cheap enough for --budget to poll. */
void ledger_cost(const struct ledger *ledger, int cpu, struct bill_cost *cost);

#endif
