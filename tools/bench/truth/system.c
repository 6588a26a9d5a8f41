// SPDX-License-Identifier: GPL-2.0
#include "system.h"

#include <err.h>
#include <linux/perf_overhead.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define RING_BYTES ((1 + 64) * PAGE)

long must(long result, const char *what)
{
	if (result < 0)
		err(1, "%s", what);
	return result;
}

uint64_t now_ns(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * 1000000000ULL + now.tv_nsec;
}

void reap(pid_t child)
{
	int status;

	must(waitpid(child, &status, 0), "waitpid");
	if (status)
		errx(1, "a child ended with status %#x", status);
}

void make_listener(struct perf_event_attr *attr)
{
	((__u8 *)attr)[PERF_ATTR_OVERHEAD_BYTE] |= PERF_ATTR_OVERHEAD_MASK;
}

int try_open_event(struct perf_event_attr attr, pid_t task, int cpu, unsigned long flags)
{
	attr.size = sizeof(attr);
	attr.sample_id_all = 1;
	return (int)syscall(SYS_perf_event_open, &attr, task, cpu, -1, flags);
}

int open_event(struct perf_event_attr attr, pid_t task, int cpu, unsigned long flags)
{
	return (int)must(try_open_event(attr, task, cpu, flags), "perf_event_open");
}

void *map_ring(int event)
{
	void *ring = mmap(NULL, RING_BYTES, PROT_READ, MAP_SHARED, event, 0);

	must(ring == MAP_FAILED ? -1 : 0, "mmap");
	return ring;
}

void unmap_ring(void *ring)
{
	must(munmap(ring, RING_BYTES), "munmap");
}

uint64_t operations_heard(int listener, uint64_t kinds)
{
	uint64_t buffer[PERF_OVERHEAD_RECORD_MAX / sizeof(uint64_t)];
	struct perf_overhead_read request = {
		.buf = (uintptr_t)buffer,
		.size = sizeof(buffer),
		.cpu = -1,
	};
	struct perf_overhead_record head;
	uint64_t sum = 0;

	must(ioctl(listener, PERF_EVENT_IOC_OVERHEAD_READ, &request), "reading the totals");
	memcpy(&head, buffer, sizeof(head));
	for (int kind = 0; kind < head.nr_entries; kind++) {
		if (kinds >> kind & 1)
			sum += buffer[(head.head_size + kind * head.entry_size) / sizeof(uint64_t)];
	}
	return sum;
}
