// SPDX-License-Identifier: GPL-2.0
#include "loops.h"
#include "system.h"

#include <err.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

/* A turn is about 1,000 instructions: no-ops, which an emulator runs fastest. */
static void spin(long count)
{
	for (long i = 0; i < count; i++)
		__asm__ volatile(".rept 250\nnop\nnop\nnop\nnop\n.endr");
}

static void map_self(long count, int protection)
{
	int file = (int)must(open("/proc/self/exe", O_RDONLY), "open");

	for (long i = 0; i < count; i++) {
		void *page = mmap(NULL, PAGE, protection, MAP_PRIVATE, file, 0);

		must(page == MAP_FAILED ? -1 : munmap(page, PAGE), "mmap");
	}
	close(file);
}

static void map_code(long count)
{
	map_self(count, PROT_READ | PROT_EXEC);
}

static void map_data(long count)
{
	map_self(count, PROT_READ);
}

static void renames(long count)
{
	for (long i = 0; i < count; i++)
		must(prctl(PR_SET_NAME, "renamed"), "prctl");
}

static void fault_pages(long count)
{
	const long batch = 256;
	volatile char *pages = mmap(NULL, batch * PAGE, PROT_READ | PROT_WRITE,
				    MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	must(pages == MAP_FAILED ? -1 : 0, "mmap");
	for (long i = 0; i < count; i++) {
		if (i % batch == 0)
			must(madvise((void *)pages, batch * PAGE, MADV_DONTNEED), "madvise");
		pages[i % batch * PAGE] = 1;
	}
	munmap((void *)pages, batch * PAGE);
}

static void spawn(long count, bool exec)
{
	for (long i = 0; i < count; i++) {
		pid_t child = (pid_t)must(fork(), "fork");

		if (!child)
			_exit(exec ? execl("/proc/self/exe", "truth-workload", NULL) : 0);
		reap(child);
	}
}

static void forks(long count)
{
	spawn(count, false);
}

static void execs(long count)
{
	spawn(count, true);
}

static void join_cgroup(const char *procs)
{
	int file = (int)must(open(procs, O_WRONLY), procs);

	must(write(file, "0", 1), procs);
	close(file);
}

static void volley(long count, bool across_cgroups)
{
	int there[2];
	int back[2];
	char ball = 0;
	pid_t child;

	must(pipe(there) | pipe(back), "pipe");
	child = (pid_t)must(fork(), "fork");
	if (across_cgroups && !child)
		join_cgroup(CGROUPS "far/cgroup.procs");
	for (long i = 0; i < count; i++) {
		if (child)
			must(write(there[1], &ball, 1), "write");
		must(read(child ? back[0] : there[0], &ball, 1), "read");
		if (!child)
			must(write(back[1], &ball, 1), "write");
	}
	if (!child)
		_exit(0);
	reap(child);
	for (int end = 0; end < 2; end++) {
		close(there[end]);
		close(back[end]);
	}
}

static void ping_pong(long count)
{
	volley(count, false);
}

/* A move waits some milliseconds for a grace period, but one that follows at once does not. */
static void join_near_cgroup(void)
{
	join_cgroup(CGROUPS "near/cgroup.procs");
}

static void cgroup_ping_pong(long count)
{
	volley(count, true);
}

static void system_calls(long count)
{
	for (long i = 0; i < count; i++) {
		syscall(SYS_getpgid, 0);
		spin(1);
	}
}

/* Not static: the uprobe finds it by name. */
void probed_function(void);
__attribute__((noinline)) void probed_function(void)
{
	spin(1);
	getpid();
	__asm__ volatile("");
}

static void function_calls(long count)
{
	for (long i = 0; i < count; i++)
		probed_function();
}

/* With TRUTH_POLL=1, the program reads a counter of its own at every turn. */
static void poll_counter(long count)
{
	const char *setting = getenv("TRUTH_POLL");
	int counter = -1;
	uint64_t cycles;

	if (setting && !strcmp(setting, "1"))
		counter = open_event((struct perf_event_attr){ CYCLES }, 0, -1, 0);
	for (long i = 0; i < count; i++) {
		if (counter >= 0)
			must(read(counter, &cycles, sizeof(cycles)), "read");
		spin(1);
	}
	if (counter >= 0)
		close(counter);
}

static void mixture(long count)
{
	for (long i = 0; i < count; i++) {
		spin(2000);
		map_code(10);
		map_data(10);
		fault_pages(50);
		system_calls(20);
		ping_pong(20);
		execs(1);
	}
}

static const struct loop loops[] = {
	{ "spin", .run = spin },
	{ "map-code", .run = map_code },
	{ "map-data", .run = map_data },
	{ "faults", .run = fault_pages },
	{ "renames", .run = renames },
	{ "forks", .run = forks },
	{ "execs", .run = execs },
	{ "ping-pong", .run = ping_pong },
	{ "cgroup-ping-pong", .run = cgroup_ping_pong, .prepare = join_near_cgroup },
	{ "system-calls", .run = system_calls },
	{ "function-calls", .run = function_calls },
	{ "poll", .run = poll_counter },
	{ "mixture", .run = mixture },
};

const struct loop *loop_find(const char *name)
{
	for (size_t i = 0; i < sizeof(loops) / sizeof(*loops); i++) {
		if (!strcmp(loops[i].name, name))
			return &loops[i];
	}
	errx(2, "there is no loop '%s'", name);
}

/* NOLINTNEXTLINE(misc-no-recursion): the frames are what is wanted */
__attribute__((noinline)) static void descend(const struct loop *loop, long count, long depth)
{
	if (depth > 0)
		descend(loop, count, depth - 1);
	else
		loop->run(count);
	__asm__ volatile("");
}

uint64_t loop_time(const struct loop *loop, long count, long depth)
{
	uint64_t start;

	if (loop->prepare)
		loop->prepare();
	start = now_ns();
	descend(loop, count, depth);
	return now_ns() - start;
}
