// SPDX-License-Identifier: GPL-2.0
/*
 * Something to record. Each mode prints its PID once it is under way.
 *
 *	subject spin MS		uses that much CPU time in subject_spin()
 *	subject mappings N	makes N executable mappings, then spins
 *	subject threads		spins, while threads start and end
 *	subject forks		starts short processes, one after another
 *
 * The last three run until they are killed, or for a minute.
 */
#include <fcntl.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define LIFETIME_S 60
#define LONGEST_STEP_US 4000

static long cpu_us(void)
{
	struct timespec now;

	clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
	return now.tv_sec * 1000000 + now.tv_nsec / 1000;
}

/*
 * While a busy host keeps a guest waiting, the guest's CPU clock runs and no sample is taken. So a
 * step counts for a limited time, and tests can rely on the number of samples.
 */
static __attribute__((noipa)) void subject_spin(long ms)
{
	long left_us = ms * 1000, before = cpu_us();

	do {
		long step_us;

		for (volatile int i = 0; i < 100000; i++)
			continue;
		step_us = cpu_us() - before;
		before += step_us;
		left_us -= step_us < LONGEST_STEP_US ? step_us : LONGEST_STEP_US;
	} while (left_us > 0);
}

static void make_mappings(long count)
{
	int fd = open("/proc/self/exe", O_RDONLY);

	/* Each starts at the file's first page, so that no two merge. */
	while (count--) {
		if (mmap(NULL, 1, PROT_READ | PROT_EXEC, MAP_PRIVATE, fd, 0) == MAP_FAILED) {
			perror("mmap");
			exit(1);
		}
	}
}

static void *brief_thread(void *result)
{
	usleep(200);
	return result;
}

static void *start_threads(void *result)
{
	pthread_t threads[8];

	for (;;) {
		for (int i = 0; i < 8; i++)
			pthread_create(&threads[i], NULL, brief_thread, NULL);
		for (int i = 0; i < 8; i++)
			pthread_join(threads[i], NULL);
	}
	return result;
}

static void start_processes(void)
{
	for (;;) {
		if (!fork()) {
			subject_spin(0);
			_exit(0);
		}
		wait(NULL);
	}
}

int main(int argc, char **argv)
{
	const char *mode = argc > 1 ? argv[1] : "";
	long amount = argc > 2 ? strtol(argv[2], NULL, 10) : 0;
	pthread_t starter;

	alarm(LIFETIME_S);
	if (!strcmp(mode, "mappings"))
		make_mappings(amount);
	if (!strcmp(mode, "threads"))
		pthread_create(&starter, NULL, start_threads, NULL);
	printf("%d\n", getpid());
	fflush(stdout);
	if (!strcmp(mode, "forks"))
		start_processes();
	subject_spin(strcmp(mode, "spin") ? LIFETIME_S * 1000L : amount);
	return 0;
}
