/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A sparse table with an element for each CPU. It is a GPtrArray whose index is the CPU's number
 * plus one, so that index 0 holds what happened on an unknown CPU (-1). Unused entries are NULL.
 */
#ifndef PERFX_LEDGER_PER_CPU_H
#define PERFX_LEDGER_PER_CPU_H

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

#define LEDGER_MAX_CPUS 8192

static inline bool per_cpu_can_hold(int64_t cpu)
{
	return cpu >= -1 && cpu < LEDGER_MAX_CPUS;
}

static inline GPtrArray *per_cpu_new(void)
{
	return g_ptr_array_new_with_free_func(g_free);
}

/* Returns one more than the highest CPU that may have an element. */
static inline int per_cpu_end(const GPtrArray *table)
{
	return (int)table->len - 1;
}

/* Returns NULL if @cpu has no element. */
static inline void *per_cpu_find(const GPtrArray *table, int cpu)
{
	return cpu >= -1 && cpu < per_cpu_end(table) ? table->pdata[cpu + 1] : NULL;
}

/* Returns the element of @cpu, which starts as @size zero bytes. */
static inline void *per_cpu_get(GPtrArray *table, int cpu, size_t size)
{
	if (cpu >= per_cpu_end(table))
		g_ptr_array_set_size(table, cpu + 2);
	if (!table->pdata[cpu + 1])
		table->pdata[cpu + 1] = g_malloc0(size);
	return table->pdata[cpu + 1];
}

#endif
