/* SPDX-License-Identifier: GPL-2.0 */
/* Listens on every CPU to what other people's events cost. It samples nothing, and has no ring. */
#ifndef PERFX_METER_WATCHER_H
#define PERFX_METER_WATCHER_H

#include "ledger/bill.h"
#include "meter/accounts.h"

typedef struct watch_span {
	struct bill *bill;
	GArray *profilers; /* struct profiler, the costliest first */
} watch_span_t;

typedef struct watcher watcher_t;

/* Fails, saying why, on an unpatched kernel or without the privilege. */
struct watcher *watcher_start(GError **error);
/* Takes a reading. A profiler is named for what it cost up to the last reading that saw it. */
bool watcher_poll(struct watcher *watcher, GError **error);
/* From the previous span's end to the last reading. */
struct watch_span watcher_take(struct watcher *watcher);
void watcher_free(struct watcher *watcher);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(watcher_t, watcher_free)

void watch_span_clear(struct watch_span *span);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(watch_span_t, watch_span_clear)

#endif
