/* SPDX-License-Identifier: GPL-2.0 */
/* Listeners, their totals and the accounts. */
#ifndef SELFTESTS_LISTENER_H
#define SELFTESTS_LISTENER_H

#include <linux/perf_overhead.h>

#include "event.h"

#define KINDS PERF_OVERHEAD_KIND_MAX
#define KIND(name) (1U << PERF_##name##_OVERHEAD)

/* The entry that mark() adds to. */
#define MARKS kind[PERF_TRACEPOINT_OVERHEAD]

struct totals {
	struct perf_overhead_record head;
	struct perf_overhead_entry kind[KINDS];
	__u64 bucket[PERF_OVERHEAD_BUCKETS];
};

struct perf_event_attr listening(struct perf_event_attr attr);
int open_listener(pid_t pid, int cpu);
int open_cgroup_listener(const char *cgroup, int cpu);
/* Opened by another process, which has since exited. */
int open_as_stranger(struct perf_event_attr attr, pid_t pid, int cpu);
void set_interval(int listener, __u64 ns);

struct totals parse_totals(const struct perf_overhead_record *record);
struct totals read_cpu_totals(int listener, int cpu);
struct totals read_totals(int listener);
__u64 marks_heard(int listener);
/* What was added to @before; the maxima are those of @after. */
struct totals totals_between(const struct totals *before, const struct totals *after);
struct totals totals_since(int listener, const struct totals *before);

__u64 total_time(const struct totals *totals);
__u64 outermost_count(const struct totals *totals);
__u64 histogram_count(const struct totals *totals);
unsigned int kinds_heard(const struct totals *totals);
/* The kinds that a listener may hear when a test provokes nothing. */
unsigned int ambient_kinds(void);

#define MAX_ACCOUNTS 4096

struct accounts {
	__u32 nr;
	struct perf_overhead_account row[MAX_ACCOUNTS];
};

/* Good until the next call. */
const struct accounts *read_accounts(int listener);
const struct perf_overhead_account *find_account(const struct accounts *accounts, __u64 id);
/* Adds up the rows of one enum perf_overhead_owner, or with ANY all rows. */
struct perf_overhead_account account_of(int listener, int event);
__u64 time_of_owner(int listener, int owner);

#endif
