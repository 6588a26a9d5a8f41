/* SPDX-License-Identifier: GPL-2.0 */
/* The kernel's side of a listener: an event with attr.overhead. */
#ifndef PERFX_CAPTURE_LISTENER_H
#define PERFX_CAPTURE_LISTENER_H

#include "perfdata/overhead.h"

/*
 * Whether this process may listen. If not, the message says what is missing and how to get it,
 * and the code is ENOSYS (no series), EPROTO (another ABI) or what the kernel refused with.
 */
bool listener_probe(GError **error);

/* Sets or clears attr.overhead. The bit must never reach a file. */
void listener_mark(struct perf_event_attr *attr, bool listens);
bool listener_marked(const struct perf_event_attr *attr);

/* The totals on @cpu, or with -1 on all that @fd covers. Disturbs no CPU. */
bool listener_read(int fd, int cpu, struct overhead_totals *totals, GError **error);
bool listener_set_interval(int fd, uint64_t interval_ns, GError **error);
/* Every event on the machine, as an array of struct perf_overhead_account. */
GArray *listener_accounts(int fd, GError **error);

#endif
