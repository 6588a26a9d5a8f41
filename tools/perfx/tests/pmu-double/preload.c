// SPDX-License-Identifier: GPL-2.0
/*
 * For LD_PRELOAD: plays the machine that the folder $PMU_DOUBLE describes.
 *
 *	pmus/	takes the place of sysfs's PMUs. Each has one more file, "driver".
 *	proc/, sys/	hold files that take the place of the real ones.
 *	debian	if it exists, perf_event_paranoid 3 is Debian's, and the caller has only
 *CAP_PERFMON. log	gets a line for each hardware event that opens.
 *
 * An event that drivers.c accepts runs as cpu-clock, so it counts one for each nanosecond. Reads
 * show it to be multiplexed if its PMU has more events than free counters.
 */
#include <dirent.h>
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <linux/capability.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "drivers.h"

#define SYSFS_PMUS "/sys/bus/event_source/devices"
#define PMUS_MAX 16
#define DESCRIPTORS_MAX 4096
#define REAL(function) ((__typeof__(&(function)))dlsym(RTLD_NEXT, #function))

static const char *root;
static struct played_pmu pmus[PMUS_MAX];
static unsigned int nr_pmus;
static struct played_event events[DESCRIPTORS_MAX];

/* Returns the first word of a PMU's file, or "". It is valid until the next call. */
static const char *word_in(const char *pmu, const char *file)
{
	static char word[32];
	char path[PATH_MAX];
	FILE *stream;

	snprintf(path, sizeof(path), "%s/pmus/%s/%s", root, pmu, file);
	stream = fopen(path, "re");
	if (!stream || fscanf(stream, "%31s", word) != 1)
		*word = '\0';
	if (stream)
		fclose(stream);
	return word;
}

static void load_pmu(struct played_pmu *pmu, const char *name)
{
	static const char *const drivers[] = {
		[DRIVER_INTEL] = "intel",     [DRIVER_AMD] = "amd",	  [DRIVER_ARM] = "arm",
		[DRIVER_OLD_ARM] = "old-arm", [DRIVER_UNCORE] = "uncore",
	};

	snprintf(pmu->name, sizeof(pmu->name), "%.63s", name);
	pmu->type = strtoul(word_in(name, "type"), NULL, 10);
	pmu->cpu = *word_in(name, "cpus") ? (int)strtol(word_in(name, "cpus"), NULL, 10) : -1;
	for (unsigned int i = 0; i < sizeof(drivers) / sizeof(*drivers); i++) {
		if (!strcmp(word_in(name, "driver"), drivers[i]))
			pmu->driver = i;
	}
}

__attribute__((constructor)) static void load_machine(void)
{
	char path[PATH_MAX];
	struct dirent *entry;
	DIR *folder;

	root = getenv("PMU_DOUBLE");
	snprintf(path, sizeof(path), "%s/pmus", root);
	folder = REAL(opendir)(path);
	while (folder && nr_pmus < PMUS_MAX && (entry = readdir(folder))) {
		if (entry->d_name[0] != '.')
			load_pmu(&pmus[nr_pmus++], entry->d_name);
	}
	if (folder)
		closedir(folder);
}

static const char *played_path(const char *path, char moved[PATH_MAX])
{
	if (!root)
		return path;
	if (!strncmp(path, SYSFS_PMUS, strlen(SYSFS_PMUS))) {
		snprintf(moved, PATH_MAX, "%s/pmus%s", root, path + strlen(SYSFS_PMUS));
		return moved;
	}
	snprintf(moved, PATH_MAX, "%s%s", root, path);
	return (!strncmp(path, "/sys/", 5) || !strncmp(path, "/proc/", 6)) && !access(moved, F_OK)
		       ? moved
		       : path;
}

int open(const char *path, int flags, ...)
{
	char moved[PATH_MAX];
	va_list args;
	mode_t mode;

	va_start(args, flags);
	mode = va_arg(args, mode_t);
	va_end(args);
	return REAL(open)(played_path(path, moved), flags, mode);
}

int open64(const char *path, int flags, ...) __attribute__((alias("open")));

DIR *opendir(const char *path)
{
	char moved[PATH_MAX];

	return REAL(opendir)(played_path(path, moved));
}

static struct played_event *played(int fd)
{
	return fd >= 0 && fd < DESCRIPTORS_MAX && events[fd].pmu ? &events[fd] : NULL;
}

int close(int fd)
{
	if (played(fd))
		events[fd].pmu = NULL;
	return REAL(close)(fd);
}

static double running_share(const struct played_event *event)
{
	unsigned int rivals = 0;

	if (event->leader->group_counters > FREE_COUNTERS)
		return 0;
	for (int fd = 0; event->leader->group_counters && fd < DESCRIPTORS_MAX; fd++)
		rivals += events[fd].pmu == event->pmu && events[fd].cpu == event->cpu &&
			  needs_general_counter(&events[fd]);
	return rivals > FREE_COUNTERS ? (double)FREE_COUNTERS / rivals : 1;
}

ssize_t read(int fd, void *buffer, size_t size)
{
	ssize_t count = REAL(read)(fd, buffer, size);
	struct {
		__u64 value, enabled_ns, running_ns;
	} *reading = buffer;

	if (played(fd) && count >= (ssize_t)sizeof(*reading) &&
	    !(events[fd].attr.read_format & PERF_FORMAT_GROUP)) {
		reading->value = (__u64)((double)reading->value * running_share(&events[fd]));
		reading->running_ns =
			(__u64)((double)reading->running_ns * running_share(&events[fd]));
	}
	return count;
}

static void log_event(const struct played_event *event)
{
	char path[PATH_MAX];
	FILE *log;

	snprintf(path, sizeof(path), "%s/log", root);
	log = fopen(path, "ae");
	if (!log)
		return;
	fprintf(log, "%s cpu=%d sampling=%d precise=%d exclude_guest=%d large_pebs=%d\n",
		event->pmu->name, event->cpu, !!event->attr.sample_period, event->attr.precise_ip,
		event->attr.exclude_guest, uses_large_pebs(event));
	fclose(log);
}

static long open_hardware_event(const struct perf_event_attr *attr, pid_t pid, int cpu,
				int group_fd, unsigned long flags)
{
	struct played_event event = { *attr, cpu, .leader = played(group_fd) ?: &event };
	struct perf_event_attr clock = *attr;
	int code = drivers_init_event(pmus, nr_pmus, &event);
	long fd;

	if (code) {
		errno = code;
		return -1;
	}
	clock.type = PERF_TYPE_SOFTWARE;
	clock.config = PERF_COUNT_SW_CPU_CLOCK;
	clock.precise_ip = 0;
	/* A task's event that is bound to a CPU is enabled everywhere, as a hybrid PMU's is. */
	fd = REAL(syscall)(SYS_perf_event_open, &clock, pid, cpu < 0 ? event.pmu->cpu : cpu,
			   group_fd, flags);
	if (fd < 0 || fd >= DESCRIPTORS_MAX)
		return fd;
	events[fd] = event;
	events[fd].leader = played(group_fd) ?: &events[fd];
	events[fd].leader->group_counters += needs_general_counter(&event);
	log_event(&event);
	return fd;
}

static bool is_debian(void)
{
	char path[PATH_MAX];

	snprintf(path, sizeof(path), "%s/debian", root);
	return !access(path, F_OK);
}

static bool is_hardware(const struct perf_event_attr *attr)
{
	return attr->type != PERF_TYPE_SOFTWARE && attr->type != PERF_TYPE_TRACEPOINT &&
	       attr->type != PERF_TYPE_BREAKPOINT;
}

long syscall(long number, ...)
{
	void *first, *second;
	long rest[4], result;
	va_list args;

	va_start(args, number);
	first = va_arg(args, void *);
	second = va_arg(args, void *);
	for (size_t i = 0; i < sizeof(rest) / sizeof(*rest); i++)
		rest[i] = va_arg(args, long);
	va_end(args);

	/* The kernel checks the flags before anything else. */
	if (number == SYS_perf_event_open && !(rest[2] & ~0xfL)) {
		if (is_debian()) {
			errno = EACCES;
			return -1;
		}
		if (is_hardware(first))
			return open_hardware_event(first, (pid_t)(long)second, (int)rest[0],
						   (int)rest[1], rest[2]);
	}
	result = REAL(syscall)(number, first, second, rest[0], rest[1], rest[2], rest[3]);
	if (number == SYS_capget && !result && is_debian()) {
		struct __user_cap_data_struct *sets = second;

		sets[0].effective = 0;
		sets[CAP_TO_INDEX(CAP_PERFMON)].effective = CAP_TO_MASK(CAP_PERFMON);
	}
	return result;
}
