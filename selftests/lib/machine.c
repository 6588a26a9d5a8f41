// SPDX-License-Identifier: GPL-2.0
#include "machine.h"

#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <limits.h>
#include <sched.h>
#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/utsname.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define CGROUP_ROOT "/sys/fs/cgroup"
#define CGROUP_BASE CGROUP_ROOT "/perf_overhead_selftest"

int home_cpu = -1, other_cpu = -1;

static cpu_set_t usable_cpus;
static long long saved_paranoid, saved_percent, saved_rate;

void fail_at(const char *file, int line, const char *what)
{
	dprintf(STDOUT_FILENO, "# %s:%d: failed: %s (errno: %s)\n", file, line, what,
		strerror(errno));
	_exit(EXIT_FAILURE);
}

__u64 now(void)
{
	struct timespec time;

	clock_gettime(CLOCK_MONOTONIC_RAW, &time);
	return time.tv_sec * SECOND + time.tv_nsec;
}

void nap(__u64 ns)
{
	struct timespec left = { .tv_sec = ns / SECOND, .tv_nsec = ns % SECOND };

	while (nanosleep(&left, &left))
		must(errno == EINTR);
}

void spin(__u64 ns)
{
	__u64 end = now() + ns;

	while (now() < end)
		;
}

long long read_number(const char *path_format, ...)
{
	char path[PATH_MAX], text[32] = "";
	va_list args;
	int fd;

	va_start(args, path_format);
	vsnprintf(path, sizeof(path), path_format, args);
	va_end(args);

	fd = open(path, O_RDONLY);
	if (fd < 0)
		return -1;
	must(read(fd, text, sizeof(text) - 1) > 0);
	close(fd);
	return strtoll(text, NULL, 0);
}

bool write_number(const char *path, long long value)
{
	int fd = open(path, O_WRONLY);
	bool written;

	if (fd < 0)
		return false;
	written = dprintf(fd, "%lld", value) > 0;
	close(fd);
	return written;
}

void pin(int cpu)
{
	cpu_set_t set;

	CPU_ZERO(&set);
	CPU_SET(cpu, &set);
	must(!sched_setaffinity(0, sizeof(set), &set));
}

bool set_online(int cpu, bool online)
{
	char path[PATH_MAX];

	snprintf(path, sizeof(path), "/sys/devices/system/cpu/cpu%d/online", cpu);
	return write_number(path, online);
}

/* The kernel lowers the ceiling when interrupts are slow, and lets it be set only while it may. */
void set_throttling(bool on)
{
	must(write_number(SYSCTL("cpu_time_max_percent"), 25));
	must(write_number(SYSCTL("event_max_sample_rate"), 100000));
	if (!on)
		must(write_number(SYSCTL("cpu_time_max_percent"), 0));
}

static int remove_cgroup(const char *path, const struct stat *stat __attribute__((unused)),
			 int type, struct FTW *place __attribute__((unused)))
{
	if (type == FTW_DP)
		rmdir(path);
	return 0;
}

static void restore_machine(void)
{
	write_number(SYSCTL("event_paranoid"), saved_paranoid);
	write_number(SYSCTL("cpu_time_max_percent"), 25);
	write_number(SYSCTL("event_max_sample_rate"), saved_rate);
	write_number(SYSCTL("cpu_time_max_percent"), saved_percent);
	for (int cpu = 0; cpu < CPU_SETSIZE; cpu++)
		if (CPU_ISSET(cpu, &usable_cpus))
			set_online(cpu, true);
	nftw(CGROUP_BASE, remove_cgroup, 4, FTW_DEPTH);
}

void claim_machine(void)
{
	must(!sched_getaffinity(0, sizeof(usable_cpus), &usable_cpus));
	for (int cpu = 0; cpu < CPU_SETSIZE && other_cpu < 0; cpu++)
		if (CPU_ISSET(cpu, &usable_cpus))
			*(home_cpu < 0 ? &home_cpu : &other_cpu) = cpu;
	pin(home_cpu);

	saved_paranoid = read_number(SYSCTL("event_paranoid"));
	saved_percent = read_number(SYSCTL("cpu_time_max_percent"));
	saved_rate = read_number(SYSCTL("event_max_sample_rate"));
	must(!atexit(restore_machine));
	set_throttling(false);
}

pid_t fork_held(void)
{
	pid_t child = fork();
	int status;

	must(child >= 0);
	if (child)
		must(waitpid(child, &status, WUNTRACED) == child && WIFSTOPPED(status));
	else
		raise(SIGSTOP);
	return child;
}

void release(pid_t child)
{
	must(!kill(child, SIGCONT));
}

void reap(pid_t child)
{
	int status;

	must(child > 0);
	must(waitpid(child, &status, __WALL) == child);
	must(status == 0);
}

void run_to_end(pid_t child)
{
	release(child);
	reap(child);
}

bool is_realtime(void)
{
	struct utsname kernel;

	return !uname(&kernel) && strstr(kernel.version, "PREEMPT_RT");
}

bool have_cgroups(void)
{
	return !access(CGROUP_ROOT "/cgroup.controllers", F_OK);
}

int cgroup_open(const char *name)
{
	char path[PATH_MAX];
	int fd;

	snprintf(path, sizeof(path), CGROUP_BASE "/%s", name);
	must(!mkdir(CGROUP_BASE, 0700) || errno == EEXIST);
	must(!mkdir(path, 0700) || errno == EEXIST);
	fd = open(path, O_RDONLY | O_CLOEXEC);
	must(fd >= 0);
	return fd;
}

void cgroup_enter(const char *name, pid_t pid)
{
	char path[PATH_MAX];

	close(cgroup_open(name));
	snprintf(path, sizeof(path), CGROUP_BASE "/%s/cgroup.procs", name);
	must(write_number(path, pid));
}
