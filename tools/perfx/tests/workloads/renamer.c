// SPDX-License-Identifier: GPL-2.0
/*
 * Passes the tracepoint task:task_rename an exact number of times on each CPU.
 *
 *	renamer [--wait] COUNT...	the first COUNT is for CPU 0, the next for CPU 1, and so on
 *
 * With --wait, it prints its PID and starts only on SIGUSR1, so that a profiler can attach first.
 */
#include <err.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <unistd.h>

#define LIFETIME_S 60

static void wait_for_signal(void)
{
	sigset_t start;

	sigemptyset(&start);
	sigaddset(&start, SIGUSR1);
	sigprocmask(SIG_BLOCK, &start, NULL);
	printf("%d\n", getpid());
	fflush(stdout);
	sigwaitinfo(&start, NULL);
}

static void rename_on(int cpu, long count)
{
	cpu_set_t only;

	CPU_ZERO(&only);
	CPU_SET(cpu, &only);
	if (count && sched_setaffinity(0, sizeof(only), &only))
		err(1, "cannot move to CPU %d", cpu);
	while (count--)
		prctl(PR_SET_NAME, "renamed");
}

int main(int argc, char **argv)
{
	int first = 1;

	alarm(LIFETIME_S);
	if (argc > 1 && !strcmp(argv[1], "--wait")) {
		wait_for_signal();
		first++;
	}
	for (int i = first; i < argc; i++)
		rename_on(i - first, strtol(argv[i], NULL, 10));
	return 0;
}
