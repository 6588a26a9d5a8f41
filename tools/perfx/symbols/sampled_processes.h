/* SPDX-License-Identifier: GPL-2.0 */
/* The processes that the current file has samples of. Only their code is worth keeping. */
#ifndef PERFX_SYMBOLS_SAMPLED_PROCESSES_H
#define PERFX_SYMBOLS_SAMPLED_PROCESSES_H

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

/* The kernel's PID_MAX_LIMIT. */
#define PID_LIMIT (4U << 20)

struct sampled_processes {
	uint8_t *bits;
	/* From a PID to that of the process that forked it. */
	GHashTable *parents;
};

void sampled_processes_init(struct sampled_processes *processes);
void sampled_processes_clear(struct sampled_processes *processes);
void sampled_processes_see_fork(struct sampled_processes *processes, uint32_t pid, uint32_t parent);
/* Adds the ancestors of each sampled process, since a child runs the code that they mapped. */
void sampled_processes_add_ancestors(struct sampled_processes *processes);

static inline void sampled_processes_add(struct sampled_processes *processes, uint32_t pid)
{
	processes->bits[pid % PID_LIMIT / 8] |= 1 << pid % 8;
}

static inline bool sampled_processes_has(const struct sampled_processes *processes, uint32_t pid)
{
	return processes->bits[pid % PID_LIMIT / 8] & 1 << pid % 8;
}

#endif
