/* SPDX-License-Identifier: GPL-2.0 */
/* Which commands and cgroups lost time to perf, in a run on CPUs. */
#ifndef PERFX_LEDGER_PAYERS_H
#define PERFX_LEDGER_PAYERS_H

#include "ledger/bill.h"
#include "ledger/task_activity.h"

struct payers;

struct payers *payers_new(void);
void payers_free(struct payers *payers);

/* @activity must have a CPU from 0 to LEDGER_MAX_CPUS - 1. */
void payers_add(struct payers *payers, const struct task_activity *activity);
/* Fills in @bill's commands and cgroups. Its CPUs must be there. */
void payers_fill(const struct payers *payers, struct bill *bill);
/* Adds what each command and cgroup paid in @next, and ranks them again. */
void payers_add_bill(struct bill *sum, const struct bill *next);

#endif
