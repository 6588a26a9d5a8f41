// SPDX-License-Identifier: GPL-2.0
#include "counters/perf_clock.h"

#include <sys/mman.h>
#include <sys/prctl.h>
#include <unistd.h>

#include "base/clock.h"
#include "os/access.h"

/* Setting the thread's name makes the kernel write a record, which ends in its time. */
static uint64_t offset_from_ring(const char *ring)
{
	const struct perf_event_mmap_page *control = (const void *)ring;
	char name[16] = "";
	uint64_t now, head;

	prctl(PR_GET_NAME, name);
	prctl(PR_SET_NAME, name);
	now = monotonic_ns();
	head = control->data_head;
	return head ? *(const uint64_t *)(ring + getpagesize() + head - sizeof(uint64_t)) - now : 0;
}

uint64_t perf_clock_offset(void)
{
	struct perf_event_attr attr = perf_dummy_attr();
	size_t size = 2 * (size_t)getpagesize();
	uint64_t offset = 0;
	void *ring;
	int fd;

	attr.disabled = 0;
	attr.comm = attr.sample_id_all = 1;
	attr.sample_type = PERF_SAMPLE_TIME;
	fd = perf_open(&attr, 0, -1, -1, 0);
	if (fd < 0)
		return 0;
	ring = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
	if (ring != MAP_FAILED) {
		offset = offset_from_ring(ring);
		munmap(ring, size);
	}
	close(fd);
	return offset;
}

uint64_t event_clock_ns(const struct perf_event_attr *attr)
{
	uint64_t offset = attr->use_clockid ? 0 : perf_clock_offset();

	return clock_ns(attr->use_clockid ? attr->clockid : CLOCK_MONOTONIC) + offset;
}
