/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A ledger turns the notes of a run into a bill. It does no I/O, and its memory grows with the
 * number of listeners and CPUs, not with the length of the run. A live run has a meter to feed
 * it (capture/meter.h); the reader of a file feeds it with these calls, in any order.
 */
#ifndef PERFX_LEDGER_LEDGER_H
#define PERFX_LEDGER_LEDGER_H

#include "ledger/bill.h"
#include "perfdata/carrier.h"

/* The part of a run to bill. All zeroes mean the whole of it. */
struct ledger_window {
	/* On the samples' clock. An @until of 0 has no end. */
	uint64_t from, until;
	/* CPU numbers; copied. */
	const int *cpus;
	size_t nr_cpus;
};

typedef struct ledger ledger_t;

/* @window may be NULL. */
struct ledger *ledger_new(const struct ledger_window *window);
void ledger_free(struct ledger *ledger);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ledger_t, ledger_free)

/*
 * The payload of a carrier record, or with CARRIER_OVERHEAD a raw PERF_RECORD_OVERHEAD from its
 * header on. Types that are not the ledger's are ignored. Fails if the payload is damaged.
 */
bool ledger_add_note(struct ledger *ledger, unsigned int type, const void *payload, size_t size,
		     GError **error);

/* The same for an opened carrier, which is also ignored if its version is a later one. */
bool ledger_add_carrier(struct ledger *ledger, const struct carrier *carrier, GError **error);

/* Each event of a file. It tells the scope of a recording that perfx did not make. */
void ledger_add_attr(struct ledger *ledger, const struct perf_event_attr *attr);

/* In all of these, an unknown @time is 0 and an unknown @cpu -1. The ledger applies its window. */
void ledger_add_lost(struct ledger *ledger, uint64_t time, int cpu, uint64_t records);
/* PERF_RECORD_THROTTLE, or UNTHROTTLE with @throttled false. */
void ledger_add_throttle(struct ledger *ledger, uint64_t time, int cpu, uint64_t stream_id,
			 bool throttled);

/* What a record shows of who was running, and so of who paid. */
struct sighting {
	uint64_t time;
	int cpu;
	/* PERF_RECORD_SAMPLE, or a side-band type such as SWITCH, FORK or MMAP2. */
	uint32_t record_type;
	/* Compared by address, and kept: they must be interned and outlive the ledger. */
	const char *comm, *cgroup; /* @cgroup may be NULL */
	bool idle;		   /* the task is PID 0 */
	/* For samples only: */
	const struct perf_event_attr *attr;
	uint64_t period;
	bool in_kernel;
};

/* Optional; only CPU-wide runs use it, and only the full bill shows it. */
void ledger_add_sighting(struct ledger *ledger, const struct sighting *sighting);

/* The caller frees it. May be called at any time, and again later. */
struct bill *ledger_bill(const struct ledger *ledger);
/* Only the figures, of one CPU or with -1 of the whole: cheap enough to steer by. */
void ledger_cost(const struct ledger *ledger, int cpu, struct bill_cost *cost);

#endif
