// SPDX-License-Identifier: GPL-2.0
/*
 * usage: gaps MILLISECONDS DEPTH
 *
 * Reads the clock over and over, under DEPTH frames, until it has run for MILLISECONDS. Prints its
 * parent's CPU time meanwhile, and then when each gap between two readings began and ended.
 */
#include <err.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

/* Far above a reading of the clock, and below any interrupt. */
#define GAP_NS 300
#define MAX_GAPS 100000
#define FRAME_BYTES 400

static struct gap {
	uint64_t begin, end;
} gaps[MAX_GAPS];

static uint64_t read_ns(clockid_t clock)
{
	struct timespec now;

	clock_gettime(clock, &now);
	return now.tv_sec * 1000000000ULL + now.tv_nsec;
}

static size_t spin(uint64_t duration_ns)
{
	uint64_t last = read_ns(CLOCK_MONOTONIC), run_ns = 0;
	size_t count = 0;

	while (run_ns < duration_ns && count < MAX_GAPS) {
		uint64_t now = read_ns(CLOCK_MONOTONIC);

		if (now - last > GAP_NS)
			gaps[count++] = (struct gap){ last, now };
		else
			run_ns += now - last;
		last = now;
	}
	return count;
}

/* NOLINTNEXTLINE(misc-no-recursion): the frames are what is wanted */
__attribute__((noinline)) static size_t descend(uint64_t duration_ns, long depth)
{
	volatile char room[FRAME_BYTES] = { 0 };
	size_t count = depth > 0 ? descend(duration_ns, depth - 1) : spin(duration_ns);

	return count + room[0];
}

int main(int argc, char **argv)
{
	uint64_t parent_ns;
	clockid_t parent;
	size_t count;

	if (argc != 3)
		errx(2, "usage: gaps MILLISECONDS DEPTH");
	if (clock_getcpuclockid(getppid(), &parent))
		errx(1, "cannot read the parent's CPU time");
	parent_ns = read_ns(parent);
	/* A page fault would be a gap. */
	explicit_bzero(gaps, sizeof(gaps));
	count = descend(strtoull(argv[1], NULL, 10) * 1000000, strtol(argv[2], NULL, 10));
	printf("%" PRIu64 "\n", read_ns(parent) - parent_ns);
	for (size_t i = 0; i < count; i++)
		printf("%" PRIu64 " %" PRIu64 "\n", gaps[i].begin, gaps[i].end);
	return 0;
}
