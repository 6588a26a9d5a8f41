/* SPDX-License-Identifier: GPL-2.0 */
/* The bill's tables, for the terminal and the page alike. The caller frees each result. */
#ifndef PERFX_RENDER_BILL_TABLES_H
#define PERFX_RENDER_BILL_TABLES_H

#include "ledger/bill.h"
#include "render/table.h"

/* These return a few static words on what a kind is; the second, on any part of a total. */
const char *kind_meaning(unsigned int kind);
const char *bill_part_meaning(const struct bill *bill, unsigned int part);

/* The kinds, the costliest first, and then the other parts and the total. */
struct table *bill_parts_table(const struct bill *bill);

/* Returns how many CPUs have a known cost. */
unsigned int bill_nr_known_cpus(const struct bill *bill);
/* Those CPUs in order or, if there are more than @max_rows, the costliest. */
struct table *bill_cpus_table(const struct bill *bill, unsigned int max_rows);

/* Returns a static sentence to go under that table, or NULL. */
const char *bill_cpus_note(const struct bill *bill);

/* Says what the tables of payers are. */
extern const char bill_payers_caption[];
/* @payers is the bill's commands or cgroups, and @heading says which. */
struct table *bill_payers_table(const GArray *payers, const char *heading);

#endif
