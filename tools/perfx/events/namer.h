/* SPDX-License-Identifier: GPL-2.0 */
/* Names events that other programs have open on this machine, from their type and config alone. */
#ifndef PERFX_EVENTS_NAMER_H
#define PERFX_EVENTS_NAMER_H

#include <glib.h>
#include <stdint.h>

typedef struct event_namer event_namer_t;

struct event_namer *event_namer_new(void);
/* Returns "cycles", "sched:sched_switch", "cpu/config=0x3c/" or the like. The caller frees it. */
char *event_namer_name(struct event_namer *namer, uint32_t type, uint64_t config);
void event_namer_free(struct event_namer *namer);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(event_namer_t, event_namer_free)

#endif
