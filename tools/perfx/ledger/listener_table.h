/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A listener reports running totals. This table keeps the latest totals of each listener on each
 * CPU, and so turns each new record into what has happened since the one before.
 */
#ifndef PERFX_LEDGER_LISTENER_TABLE_H
#define PERFX_LEDGER_LISTENER_TABLE_H

#include "ledger/notes.h"
#include "perfdata/overhead.h"

/* A listener counts once for each CPU that it reports on. */
#define LEDGER_MAX_LISTENERS 262144

struct listener_state {
	/* The totals that have been billed. They start as zeroes, at the listener's opening. */
	struct overhead_totals latest;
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

#endif
