// SPDX-License-Identifier: GPL-2.0
#include "symbols/sampled_processes.h"

void sampled_processes_init(struct sampled_processes *processes)
{
	processes->bits = g_malloc0(PID_LIMIT / 8);
	processes->parents = g_hash_table_new(NULL, NULL);
}

void sampled_processes_clear(struct sampled_processes *processes)
{
	g_free(processes->bits);
	g_hash_table_unref(processes->parents);
}

void sampled_processes_see_fork(struct sampled_processes *processes, uint32_t pid, uint32_t parent)
{
	if (pid != parent)
		g_hash_table_insert(processes->parents, GUINT_TO_POINTER(pid),
				    GUINT_TO_POINTER(parent));
}

void sampled_processes_add_ancestors(struct sampled_processes *processes)
{
	GHashTableIter children;
	void *pid, *parent;

	g_hash_table_iter_init(&children, processes->parents);
	while (g_hash_table_iter_next(&children, &pid, &parent)) {
		if (!sampled_processes_has(processes, GPOINTER_TO_UINT(pid)))
			continue;
		while (parent && !sampled_processes_has(processes, GPOINTER_TO_UINT(parent))) {
			sampled_processes_add(processes, GPOINTER_TO_UINT(parent));
			parent = g_hash_table_lookup(processes->parents, parent);
		}
	}
}
