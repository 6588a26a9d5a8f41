// SPDX-License-Identifier: GPL-2.0
/* steady ROUNDS: does a fixed amount of work, and prints the nanoseconds that it took. */
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

static long long now_ns(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * 1000000000LL + now.tv_nsec;
}

int main(int argc, char **argv)
{
	long rounds = argc > 1 ? strtol(argv[1], NULL, 10) : 0;
	long long start = now_ns();

	for (long i = 0; i < rounds; i++)
		__asm__ volatile("");
	printf("%lld\n", now_ns() - start);
	return 0;
}
