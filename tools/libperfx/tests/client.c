// SPDX-License-Identifier: GPL-2.0
/*
 * Calls every function of the first release, and prints "name=value" for the tests to judge.
 *
 *	libperfx-client EVENTS [FAULTS]
 */
#include <errno.h>
#include <perfx.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

static void fault(int times)
{
	while (times--) {
		char *page = mmap(NULL, 1, PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

		*page = 1;
		munmap(page, 1);
	}
}

static void *fault_elsewhere(void *unused)
{
	fault(1000);
	perfx_open(NULL, 0);
	return unused;
}

static void compute(void)
{
	clock_t end = clock() + CLOCKS_PER_SEC / 5;

	while (clock() < end)
		;
}

static void print_outcome(const char *name, int result)
{
	printf("%s=%s\n", name, result ? strerrorname_np(errno) : "ok");
}

static void print_figures(const struct perfx_set *set)
{
	const char *name;

	for (size_t i = 0; (name = perfx_note(set, i)); i++)
		printf("note=%s\n", name);
	for (size_t i = 0; i <= perfx_events(set); i++) {
		printf("name%zu=%s\n", i, perfx_event_name(set, i) ?: "none");
		printf("count%zu=%.0f\n", i, perfx_count(set, i));
		printf("percent%zu=%.0f\n", i, 100 * perfx_running_share(set, i));
	}
	printf("measured=%.0f\nestimated=%.0f\n", perfx_measured_ns(set), perfx_estimated_ns(set));
	for (size_t i = 0; (name = perfx_kind_name(i)); i++) {
		printf("%s_count=%.0f\n", name, perfx_kind_count(set, name));
		printf("%s_ns=%.0f\n", name, perfx_kind_ns(set, name));
	}
	printf("nonsense_ns=%.0f\n", perfx_kind_ns(set, "nonsense"));
}

int main(int argc, char **argv)
{
	struct perfx_set *set;
	pthread_t thread;

	print_outcome("flags", !perfx_open("task-clock", 1));
	set = perfx_open(argv[1], 0);
	print_outcome("open", !set);
	if (!set) {
		printf("error=%s\n", perfx_error());
		return 1;
	}
	printf("early_count=%.0f\nearly_measured=%.0f\n", perfx_count(set, 0),
	       perfx_measured_ns(set));
	print_outcome("early_stop", perfx_stop(set));

	/* None of an earlier span, the time between spans or another thread may show. */
	perfx_start(set);
	fault(1000);
	perfx_stop(set);
	fault(1000);
	print_outcome("start", perfx_start(set));
	print_outcome("second_start", perfx_start(set));
	pthread_create(&thread, NULL, fault_elsewhere, NULL);
	pthread_join(thread, NULL);
	if (argc > 2)
		fault(atoi(argv[2]));
	else
		compute();
	print_outcome("stop", perfx_stop(set));
	fault(1000);

	printf("error=%s\n", perfx_error());
	print_figures(set);
	perfx_close(set);
	perfx_close(NULL);
	return 0;
}
