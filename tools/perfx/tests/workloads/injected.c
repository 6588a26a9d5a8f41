// SPDX-License-Identifier: GPL-2.0
/*
 * injected STEPS PERCENT
 *
 * Takes STEPS steps, and PERCENT more if its parent holds a perf event: a known
 * slowdown for perfx compare to find. Prints how many, and how long they took.
 */
#include <glob.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

static bool is_profiled(void)
{
	bool found = false;
	char pattern[40];
	glob_t fds;

	snprintf(pattern, sizeof(pattern), "/proc/%d/fd/*", getppid());
	if (glob(pattern, 0, NULL, &fds))
		return false;
	for (size_t i = 0; i < fds.gl_pathc; i++) {
		char target[40] = "";

		found |= readlink(fds.gl_pathv[i], target, sizeof(target) - 1) > 0 &&
			 strstr(target, "[perf_event]");
	}
	globfree(&fds);
	return found;
}

int main(int argc, char **argv)
{
	struct timespec start, end;
	long steps;

	if (argc != 3)
		return 2;
	steps = strtol(argv[1], NULL, 10);
	if (is_profiled())
		steps += steps / 100 * strtol(argv[2], NULL, 10);
	clock_gettime(CLOCK_MONOTONIC, &start);
	for (volatile long i = 0; i < steps; i++)
		continue;
	clock_gettime(CLOCK_MONOTONIC, &end);
	printf("steps: %ld in %ld ns\n", steps,
	       (end.tv_sec - start.tv_sec) * 1000000000 + end.tv_nsec - start.tv_nsec);
	return 0;
}
