// SPDX-License-Identifier: GPL-2.0
#include "listener.h"

#include <sched.h>
#include <signal.h>
#include <stdint.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

struct perf_event_attr listening(struct perf_event_attr attr)
{
	((__u8 *)&attr)[PERF_ATTR_OVERHEAD_BYTE] |= PERF_ATTR_OVERHEAD_MASK;
	return attr;
}

int open_listener(pid_t pid, int cpu)
{
	return open_event(listening(dummy_attr()), pid, cpu);
}

int open_cgroup_listener(const char *cgroup, int cpu)
{
	int folder = cgroup_open(cgroup);
	int fd = try_open(listening(dummy_attr()), folder, cpu, -1, PERF_FLAG_PID_CGROUP);

	must(fd >= 0);
	close(folder);
	return fd;
}

struct errand {
	struct perf_event_attr attr;
	pid_t pid;
	int cpu, fd;
};

static int run_errand(void *argument)
{
	struct errand *errand = argument;

	errand->fd = open_event(errand->attr, errand->pid, errand->cpu);
	return 0;
}

int open_as_stranger(struct perf_event_attr attr, pid_t pid, int cpu)
{
	static char stack[65536] __attribute__((aligned(16)));
	struct errand errand = { attr, pid ?: gettid(), cpu, -1 };

	reap(clone(run_errand, stack + sizeof(stack),
		   CLONE_VM | CLONE_VFORK | CLONE_FILES | SIGCHLD, &errand));
	return errand.fd;
}

void set_interval(int listener, __u64 ns)
{
	must(!ioctl(listener, PERF_EVENT_IOC_OVERHEAD_INTERVAL, &ns));
}

struct totals parse_totals(const struct perf_overhead_record *record)
{
	struct totals totals;
	const char *entries;

	must(record && record->header.type == PERF_RECORD_OVERHEAD);
	must(record->nr_entries >= KINDS && record->nr_buckets == PERF_OVERHEAD_BUCKETS);
	entries = (const char *)record + record->head_size;
	totals.head = *record;
	for (size_t i = 0; i < KINDS; i++)
		memcpy(&totals.kind[i], entries + i * record->entry_size, sizeof(totals.kind[i]));
	memcpy(totals.bucket, entries + (size_t)record->nr_entries * record->entry_size,
	       sizeof(totals.bucket));
	return totals;
}

struct totals read_cpu_totals(int listener, int cpu)
{
	__u64 buffer[PERF_OVERHEAD_RECORD_MAX / sizeof(__u64)] = { 0 };
	struct perf_overhead_read request = {
		.buf = (uintptr_t)buffer,
		.size = sizeof(buffer),
		.cpu = cpu,
	};

	must(!ioctl(listener, PERF_EVENT_IOC_OVERHEAD_READ, &request));
	return parse_totals((const void *)buffer);
}

struct totals read_totals(int listener)
{
	return read_cpu_totals(listener, ANY);
}

__u64 marks_heard(int listener)
{
	return read_totals(listener).MARKS.count;
}

struct totals totals_between(const struct totals *before, const struct totals *after)
{
	struct totals added = *after;

	added.head.time_enabled -= before->head.time_enabled;
	for (int i = 0; i < KINDS; i++) {
		added.kind[i].count -= before->kind[i].count;
		added.kind[i].time -= before->kind[i].time;
		added.kind[i].nested -= before->kind[i].nested;
		added.kind[i].foreign -= before->kind[i].foreign;
	}
	for (int i = 0; i < PERF_OVERHEAD_BUCKETS; i++)
		added.bucket[i] -= before->bucket[i];
	return added;
}

struct totals totals_since(int listener, const struct totals *before)
{
	struct totals after = read_totals(listener);

	return totals_between(before, &after);
}

__u64 total_time(const struct totals *totals)
{
	__u64 time = 0;

	for (int i = 0; i < KINDS; i++)
		time += totals->kind[i].time;
	return time;
}

__u64 outermost_count(const struct totals *totals)
{
	__u64 count = 0;

	for (int i = 0; i < KINDS; i++)
		count += totals->kind[i].count - totals->kind[i].nested;
	return count;
}

__u64 histogram_count(const struct totals *totals)
{
	__u64 count = 0;

	for (int i = 0; i < PERF_OVERHEAD_BUCKETS; i++)
		count += totals->bucket[i];
	return count;
}

unsigned int kinds_heard(const struct totals *totals)
{
	unsigned int kinds = 0;

	for (int i = 0; i < KINDS; i++)
		if (totals->kind[i].count || totals->kind[i].time)
			kinds |= 1U << i;
	return kinds;
}

/* A listener is itself an event, to be switched and installed. */
unsigned int ambient_kinds(void)
{
	bool watchdog = read_number("/proc/sys/kernel/nmi_watchdog") > 0;

	return KIND(SCHED) | KIND(CONTROL) | (watchdog ? KIND(NMI) : 0);
}

const struct accounts *read_accounts(int listener)
{
	static struct accounts accounts;
	struct perf_overhead_accounts request = {
		.buf = (uintptr_t)accounts.row,
		.nr = MAX_ACCOUNTS,
		.entry_size = sizeof(accounts.row[0]),
	};

	must(!ioctl(listener, PERF_EVENT_IOC_OVERHEAD_ACCOUNTS, &request));
	accounts.nr = request.nr;
	return &accounts;
}

const struct perf_overhead_account *find_account(const struct accounts *accounts, __u64 id)
{
	for (__u32 i = 0; i < accounts->nr; i++)
		if (accounts->row[i].id == id)
			return &accounts->row[i];
	return NULL;
}

struct perf_overhead_account account_of(int listener, int event)
{
	const struct perf_overhead_account *account =
		find_account(read_accounts(listener), event_id(event));

	must(account);
	return *account;
}

__u64 time_of_owner(int listener, int owner)
{
	const struct accounts *accounts = read_accounts(listener);
	__u64 time = 0;

	for (__u32 i = 0; i < accounts->nr; i++)
		if (owner == ANY || accounts->row[i].owner == (__u32)owner)
			time += accounts->row[i].time;
	return time;
}
