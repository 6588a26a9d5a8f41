// SPDX-License-Identifier: GPL-2.0
#include "event.h"

#include <sched.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

static struct perf_event_attr new_attr(long long type, long long config)
{
	must(type >= 0 && config >= 0);
	return (struct perf_event_attr){
		.size = sizeof(struct perf_event_attr),
		.type = type,
		.config = config,
		.use_clockid = 1,
		.clockid = CLOCK_MONOTONIC_RAW,
	};
}

struct perf_event_attr software_attr(__u64 config)
{
	return new_attr(PERF_TYPE_SOFTWARE, config);
}

struct perf_event_attr dummy_attr(void)
{
	return software_attr(PERF_COUNT_SW_DUMMY);
}

struct perf_event_attr cycles_attr(__u64 period)
{
	struct perf_event_attr attr = new_attr(PERF_TYPE_HARDWARE, PERF_COUNT_HW_CPU_CYCLES);

	attr.sample_period = period;
	return attr;
}

struct perf_event_attr tracepoint_attr(const char *name)
{
	return new_attr(PERF_TYPE_TRACEPOINT,
			read_number("/sys/kernel/tracing/events/%s/id", name));
}

struct perf_event_attr kprobe_attr(const char *function)
{
	struct perf_event_attr attr =
		new_attr(read_number("/sys/bus/event_source/devices/kprobe/type"), 0);

	attr.kprobe_func = (uintptr_t)function;
	return attr;
}

bool have_pmu(void)
{
	int fd = try_open(cycles_attr(SECOND), SELF, ANY, -1, 0);

	return fd >= 0 && !close(fd);
}

int try_open(struct perf_event_attr attr, pid_t pid, int cpu, int group, unsigned long flags)
{
	return syscall(SYS_perf_event_open, &attr, pid, cpu, group, flags);
}

int open_event(struct perf_event_attr attr, pid_t pid, int cpu)
{
	int fd = try_open(attr, pid, cpu, -1, 0);

	must(fd >= 0);
	return fd;
}

void enable(int fd)
{
	must(!ioctl(fd, PERF_EVENT_IOC_ENABLE, 0));
}

void disable(int fd)
{
	must(!ioctl(fd, PERF_EVENT_IOC_DISABLE, 0));
}

__u64 event_count(int fd)
{
	__u64 count;

	must(read(fd, &count, sizeof(count)) == sizeof(count));
	return count;
}

__u64 event_id(int fd)
{
	__u64 id;

	must(!ioctl(fd, PERF_EVENT_IOC_ID, &id));
	return id;
}

struct perf_event_attr mark_attr(void)
{
	return tracepoint_attr("syscalls/sys_enter_sched_get_priority_min");
}

void watch_marks(void)
{
	open_event(mark_attr(), ANY, home_cpu);
	if (other_cpu >= 0)
		open_event(mark_attr(), ANY, other_cpu);
}

void mark(unsigned int times)
{
	while (times--)
		syscall(SYS_sched_get_priority_min, SCHED_OTHER);
}

pid_t held_marker(unsigned int times)
{
	pid_t child = fork_held();

	if (!child) {
		mark(times);
		_exit(0);
	}
	return child;
}

struct ring *ring_map(int fd, size_t pages)
{
	struct ring *ring = malloc(sizeof(*ring));

	must(ring);
	ring->page =
		mmap(NULL, (pages + 1) * getpagesize(), PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
	must(ring->page != MAP_FAILED);
	return ring;
}

const struct perf_event_header *ring_next(struct ring *ring)
{
	struct perf_event_mmap_page *page = ring->page;
	const char *data = (char *)page + page->data_offset;
	__u64 tail = page->data_tail, offset = tail % page->data_size;
	size_t size, first;

	/* Acquire: the record is read after the head that covers it. */
	if (__atomic_load_n(&page->data_head, __ATOMIC_ACQUIRE) == tail)
		return NULL;
	size = ((const struct perf_event_header *)(data + offset))->size;
	must(size && size % sizeof(__u64) == 0);
	first = size < page->data_size - offset ? size : page->data_size - offset;
	memcpy(ring->record, data + offset, first);
	memcpy((char *)ring->record + first, data, size - first);
	/* Release: the kernel reuses the space only after it was copied. */
	__atomic_store_n(&page->data_tail, tail + size, __ATOMIC_RELEASE);
	return (const void *)ring->record;
}

const void *ring_next_of(struct ring *ring, __u32 type)
{
	const struct perf_event_header *header;

	do
		header = ring_next(ring);
	while (header && header->type != type);
	return header;
}

__u64 ring_count(struct ring *ring, __u32 type)
{
	__u64 count = 0;

	while (ring_next_of(ring, type))
		count++;
	return count;
}
