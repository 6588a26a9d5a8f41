// SPDX-License-Identifier: GPL-2.0
/*
 * usage: gaps MILLISECONDS DEPTH
 *
 * Reads the clock over and over, under DEPTH frames, and prints the nanoseconds lost to gaps.
 */
#include <err.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

/* Far above a reading of the clock, and below any interrupt. */
#define GAP_NS 300
#define FRAME_BYTES 400

static uint64_t now_ns(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * 1000000000ULL + now.tv_nsec;
}

static uint64_t spin(uint64_t duration_ns)
{
	uint64_t last = now_ns(), end = last + duration_ns, lost_ns = 0;

	while (last < end) {
		uint64_t now = now_ns();

		if (now - last > GAP_NS)
			lost_ns += now - last;
		last = now;
	}
	return lost_ns;
}

/* NOLINTNEXTLINE(misc-no-recursion): the frames are what is wanted */
__attribute__((noinline)) static uint64_t descend(uint64_t duration_ns, long depth)
{
	volatile char room[FRAME_BYTES] = { 0 };
	uint64_t lost_ns = depth > 0 ? descend(duration_ns, depth - 1) : spin(duration_ns);

	return lost_ns + room[0];
}

int main(int argc, char **argv)
{
	if (argc != 3)
		errx(2, "usage: gaps MILLISECONDS DEPTH");
	printf("%" PRIu64 "\n",
	       descend(strtoull(argv[1], NULL, 10) * 1000000, strtol(argv[2], NULL, 10)));
	return 0;
}
