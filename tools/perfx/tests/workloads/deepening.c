// SPDX-License-Identifier: GPL-2.0
/*
 * usage: deepening SLICES DEPTH_BEFORE DEPTH_AFTER
 *
 * Does the same work SLICES times, changes the depth of its stack midway, and
 * prints the nanoseconds that each slice took. In the instruction-counted guest
 * a slice takes about 50 ms, and whatever it takes beyond a bare run is lost to
 * the profiler. All of it happens in a child, which forks again for half of
 * each slice: a rate that misses inherited events would show.
 */
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define MOST_SLICES 4096
#define ROUNDS 400000

static int64_t now_ns(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * 1000000000LL + now.tv_nsec;
}

/* Long straight runs of instructions are what an emulator does fastest. */
static void work(void)
{
	for (int round = 0; round < ROUNDS; round++)
		__asm__ volatile(".rept 64\n\tnop\n\t.endr");
}

/* NOLINTNEXTLINE(misc-no-recursion): the depth is the point */
static __attribute__((noipa)) void descend(long depth)
{
	if (depth > 0)
		descend(depth - 1);
	else
		work();
}

static void slice(long depth)
{
	if (!fork()) {
		descend(depth);
		_exit(0);
	}
	wait(NULL);
	descend(depth);
}

int main(int argc, char **argv)
{
	static int64_t ends[MOST_SLICES + 1];
	long slices = argc == 4 ? strtol(argv[1], NULL, 10) : 0;

	if (slices < 1 || slices > MOST_SLICES) {
		fputs("usage: deepening SLICES DEPTH_BEFORE DEPTH_AFTER\n", stderr);
		return 2;
	}
	if (fork())
		return wait(NULL) < 0;

	ends[0] = now_ns();
	for (long i = 0; i < slices; i++) {
		slice(strtol(argv[i < slices / 2 ? 2 : 3], NULL, 10));
		ends[i + 1] = now_ns();
	}
	for (long i = 0; i < slices; i++)
		printf("%lld\n", (long long)(ends[i + 1] - ends[i]));
	return 0;
}
