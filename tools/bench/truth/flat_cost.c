// SPDX-License-Identifier: GPL-2.0
/*
 * usage: flat-cost [PATTERN]
 *
 * Shows whether the cost of listening grows with the number of events, cgroups or past listeners,
 * by the UAPI alone. For each operation in each setting, a new process times the operation with
 * dummy events open, then with listeners in their place, then with dummy events again. It prints
 * those times as JSON, with what the first listener heard. PATTERN, an extended regular
 * expression, chooses among the names, which are like "switch, 4 counters".
 */
#include "operations.h"
#include "system.h"

#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <linux/perf_overhead.h>
#include <regex.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <unistd.h>

#define MAX_CGROUPS 100
#define PAST_LISTENERS 1000
/* Longer than the kernel keeps its hooks on after the last event or listener has gone. */
#define SETTLE_US 1500000

struct setting {
	const char *name;
	/* Inherited counters that never fire. */
	int counters;
	/* If not 0, there is a listener for each of that many cgroups, and none for the task. */
	int cgroups;
	bool past_listeners;
	/* The listener is for another task, which sleeps. */
	bool outside;
};

static const struct setting settings[] = {
	{ "4 counters", .counters = 4 },
	{ "256 counters", .counters = 256 },
	{ "1 cgroup", .counters = 4, .cgroups = 1 },
	{ "100 cgroups", .counters = 4, .cgroups = MAX_CGROUPS },
	{ "1,000 past listeners", .counters = 4, .past_listeners = true },
	{ "outside the scope", .counters = 4, .outside = true },
};

static int open_cgroup(int number)
{
	char path[64];

	snprintf(path, sizeof(path), CGROUPS "flat-%d", number);
	mkdir(path, 0755);
	return (int)must(open(path, O_RDONLY), path);
}

static void move_to_cgroup(pid_t task, int number)
{
	int cgroup = open_cgroup(number);
	int procs = (int)must(openat(cgroup, "cgroup.procs", O_WRONLY), "cgroup.procs");

	must(dprintf(procs, "%d", task), "joining a cgroup");
	close(procs);
	close(cgroup);
}

/* As many are open at once as the kernel allows. */
static void open_and_close_listeners(struct perf_event_attr attr, pid_t task)
{
	int fds[PAST_LISTENERS];

	for (int left = PAST_LISTENERS; left;) {
		int nr_fds = 0;

		while (nr_fds < left && (fds[nr_fds] = try_open_event(attr, task, -1, 0)) >= 0)
			nr_fds++;
		if (nr_fds < left && (!nr_fds || errno != EUSERS))
			err(1, "opening listeners");
		left -= nr_fds;
		while (nr_fds)
			close(fds[--nr_fds]);
	}
}

/* Opens the setting's listeners, or dummy events in their place, and returns how many. */
static int open_listeners(const struct setting *setting, bool listen, pid_t task, int *fds)
{
	struct perf_event_attr attr = { SOFTWARE(DUMMY), .inherit = !setting->cgroups };

	if (listen)
		make_listener(&attr);
	if (!setting->cgroups) {
		fds[0] = open_event(attr, task, -1, 0);
#ifdef PERF_EVENT_IOC_OVERHEAD_SCOPE_ONLY
		/* Perfx's own task listeners do this. */
		if (listen)
			must(ioctl(fds[0], PERF_EVENT_IOC_OVERHEAD_SCOPE_ONLY, 0), "SCOPE_ONLY");
#endif
		if (listen && setting->past_listeners)
			open_and_close_listeners(attr, task);
		return 1;
	}
	for (int i = 0; i < setting->cgroups; i++) {
		int cgroup = open_cgroup(i);

		fds[i] = open_event(attr, cgroup, 0, PERF_FLAG_PID_CGROUP);
		close(cgroup);
	}
	return setting->cgroups;
}

/* With @heard it listens, and stores there how many such operations the first listener heard. */
static double time_once(const struct operation *operation, const struct setting *setting,
			pid_t task, uint64_t *heard)
{
	struct partner partner;
	int fds[MAX_CGROUPS] = { 0 };
	int nr_fds;
	double ns;

	nr_fds = open_listeners(setting, heard, task, fds);
	partner_start(&partner);
	if (setting->cgroups)
		move_to_cgroup(partner.pid, 1);
	usleep(SETTLE_US);
	ns = operation->time(&partner);
	if (heard)
		*heard = operations_heard(fds[0], 1ULL << operation->kind);
	partner_end(&partner);
	while (nr_fds)
		close(fds[--nr_fds]);
	usleep(SETTLE_US);
	return ns;
}

static void measure(const char *name, const struct operation *operation,
		    const struct setting *setting)
{
	struct perf_event_attr counter = { SOFTWARE(EMULATION_FAULTS), .inherit = 1 };
	struct partner sleeper = { 0 };
	double before, listening, after;
	uint64_t heard = 0;

	if (setting->outside)
		partner_start(&sleeper);
	if (setting->cgroups)
		move_to_cgroup(getpid(), 0);
	for (int i = 0; i < setting->counters; i++)
		open_event(counter, 0, -1, 0);
	if (operation->open_events)
		operation->open_events();

	before = time_once(operation, setting, sleeper.pid, NULL);
	listening = time_once(operation, setting, sleeper.pid, &heard);
	after = time_once(operation, setting, sleeper.pid, NULL);
	if (setting->outside)
		partner_end(&sleeper);
	printf("{\"name\": \"%s\", \"outside\": %s, \"events_moved\": %d, \"heard\": %llu, ", name,
	       setting->outside ? "true" : "false", operation->events_moved,
	       (unsigned long long)heard);
	printf("\"before_ns\": %.1f, \"listening_ns\": %.1f, \"after_ns\": %.1f}\n", before,
	       listening, after);
}

static void measure_if_wanted(const regex_t *wanted, const struct operation *operation,
			      const struct setting *setting)
{
	char name[64];
	pid_t child;

	snprintf(name, sizeof(name), "%s, %s", operation->name, setting->name);
	if (regexec(wanted, name, 0, NULL, 0))
		return;
	child = (pid_t)must(fork(), "fork");
	if (!child) {
		measure(name, operation, setting);
		exit(0);
	}
	reap(child);
}

/* Process numbers start again from this one. Those below it are in another part of the table. */
static void use_up_low_pids(void)
{
	pid_t child;

	do {
		child = (pid_t)must(fork(), "fork");
		if (!child)
			_exit(0);
		reap(child);
	} while (child < 300);
}

int main(int argc, char **argv)
{
	regex_t wanted;

	if (argc > 2 || regcomp(&wanted, argc > 1 ? argv[1] : "", REG_EXTENDED | REG_NOSUB))
		errx(2, "usage: flat-cost [PATTERN]");
	use_up_low_pids();
	for (const struct operation *operation = operations; operation->name; operation++) {
		for (size_t i = 0; i < sizeof(settings) / sizeof(*settings); i++)
			measure_if_wanted(&wanted, operation, &settings[i]);
	}
	regfree(&wanted);
	return 0;
}
