/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A listener reports running totals. This table keeps the latest totals of each listener on each
 * CPU, and so turns each new record into what has happened since the one before.
 */
#ifndef PERFX_LEDGER_LISTENER_TABLE_H
#define PERFX_LEDGER_LISTENER_TABLE_H

#include "base/cpus.h"
#include "ledger/notes.h"
#include "perfdata/overhead.h"

/* A listener counts once for each CPU that it reports on. */
#define LEDGER_MAX_LISTENERS 262144

enum totals_source {
	/* The kernel wrote them to a ring while the run went on. */
	TOTALS_FROM_RING,
	/* perfx asked for them, which it does for every listener when a run or a file ends. */
	TOTALS_FROM_READ,
	/* They were read as the previous file ended, and this file bills only what follows. */
	TOTALS_AT_OPENING,
	NR_TOTALS_SOURCES
};

/* The sums over all kinds of one record. */
struct totals_sum {
	uint64_t at, count, time_ns;
};

struct listener_state {
	/* The totals that have been billed. They start as zeroes, at the listener's opening. */
	struct overhead_totals latest;
	bool has_source[NR_TOTALS_SOURCES];
	/* A read races with the ring, so each is compared only with the last of its own sort. */
	struct totals_sum last_from_ring, last_read;
	bool went_backwards;
};

struct listener_table;

struct listener_table *listener_table_new(void);
void listener_table_free(struct listener_table *table);

/*
 * Returns the state of the listener and CPU that @totals belong to, adding it if it is new. The
 * state's latest.cpu is the CPU to bill. Fails past the limits on CPUs and listeners.
 */
struct listener_state *listener_table_get(struct listener_table *table, const struct run_note *run,
					  const struct overhead_totals *totals, GError **error);

/* Takes note that @totals have come from @source, and of whether they have gone backwards. */
void listener_table_note(struct listener_table *table, struct listener_state *state,
			 const struct overhead_totals *totals, enum totals_source source);
/* Returns how many listeners have had totals from @source. */
unsigned int listener_table_count(const struct listener_table *table, enum totals_source source);
/* Returns the CPUs (-1 left out) of the states that pass @test, or NULL if no state does. */
struct cpus *listener_table_cpus(const struct listener_table *table,
				 bool (*test)(const struct listener_state *state));

#endif
