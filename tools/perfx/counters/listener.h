/* SPDX-License-Identifier: GPL-2.0 */
/* The kernel's side of a listener: an event with attr.overhead. */
#ifndef PERFX_COUNTERS_LISTENER_H
#define PERFX_COUNTERS_LISTENER_H

#include "perfdata/overhead.h"

/*
 * Whether this process may listen. If not, the message says what is missing and how to get it,
 * and the code is ENOSYS (no series), EPROTO (another ABI) or what the kernel refused with.
 */
bool listener_probe(GError **error);
/* The part of that which opens no event: whether the kernel has this interface. */
bool listener_kernel_fits(GError **error);
/* What it means that opening a listener gave errno @code. The caller frees it. */
char *listener_open_error(int code);

/* Sets or clears attr.overhead. The bit must never reach a file. */
void listener_mark(struct perf_event_attr *attr, bool listens);
bool listener_marked(const struct perf_event_attr *attr);

/* The totals on @cpu, or with -1 on all that @fd covers. Disturbs no CPU. */
bool listener_read(int fd, int cpu, struct overhead_totals *totals, GError **error);

union listener_record {
	struct perf_overhead_record head;
	char bytes[PERF_OVERHEAD_RECORD_MAX];
};

/* The same as the kernel gave it; head.header.size is its length. */
bool listener_read_record(int fd, int cpu, union listener_record *record, GError **error);
bool listener_set_interval(int fd, uint64_t interval_ns, GError **error);

#endif
