/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The open perf events of one run. An event is what the user asked for, and a counter is one
 * descriptor of it, on one CPU or thread. open_target.h opens the counters.
 */
#ifndef PERFX_COUNTERS_COUNTERS_H
#define PERFX_COUNTERS_COUNTERS_H

#include "events/event.h"
#include "os/target.h"

struct counter {
	struct event *event;
	/* The event's index in plan.events. */
	unsigned int index;
	int fd;
	/* The CPU, or -1 if the counter follows its thread on every CPU. */
	int cpu;
	/* The thread, or -1 if the counter covers a CPU or a cgroup. */
	pid_t tid;
	uint64_t id;
	/* It is the one counter that stands for its CPU, task or cgroup; see scopes.h. */
	bool stands_for_scope;
	/* The counter is a listener: it was opened with attr.overhead. */
	bool listens;
	/* Its CPU has gone offline. The counter can still be read, but will never count again. */
	bool retired;
};

/* What to open, and which changes are acceptable if the kernel refuses it. */
struct counters_plan {
	/* The events are borrowed. Opening changes them to what the kernel accepted. */
	GPtrArray *events;
	/* The target is borrowed. NULL means the same as one that is all zero. */
	const struct target *target;
	/* The task to follow if the target names neither tasks nor CPUs; 0 is this thread. */
	pid_t pid;
	/* Start that task's counters at its next exec. Ignored with a delay, or another target. */
	bool enable_on_exec;
	/* Open a task's counters once for each CPU, as inherited events with rings need. */
	bool per_cpu;
	/* Make the counter that stands for each scope a listener. */
	bool listen;
	/* Let cycles become cpu-clock where there is no PMU. */
	bool clock_fallback;
	/* Set event->unsupported for an event that this machine lacks, instead of failing. */
	bool skip_unsupported;
	/* Fail if a frequency is above perf_event_max_sample_rate, instead of lowering it. */
	bool strict_freq;
};

struct counters {
	struct counters_plan plan;
	/* struct counter *, grouped by CPU or thread. Only counters_close_retired() removes any. */
	GPtrArray *all;
	/* Messages for the user, about what was changed or left out. */
	GPtrArray *notes;
	/* If the plan asks for listeners and there are none, the errno of opening one; else 0. */
	int listen_errno;
	/* The kernel enables the counters at the exec, so counters_enable() is not needed. */
	bool starts_on_exec;
	bool enabled;
	struct counters_state *state;
};

struct count {
	uint64_t value, enabled_ns, running_ns;
};

/* What counter_read() needs in attr.read_format. */
#define COUNTER_READ_FORMAT (PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING)

/* Returns a set with no counter in it yet, for counters_open() to fill. */
struct counters *counters_new(const struct counters_plan *plan);
/* Closes and removes the retired counters, and returns whether there were any. */
bool counters_close_retired(struct counters *counters);
/* Adds @note to counters->notes, unless it is there already. Takes ownership of it. */
void counters_note(struct counters *counters, char *note);
/* Adds a note, once, for each cgroup that has been removed. Disabling the counters does so too. */
void counters_check_cgroups(struct counters *counters);
/*
 * These enable or disable the counters: from the index @first on, or all. They stop at the first
 * ioctl that fails, with an error that names the event.
 */
bool counters_enable_from(struct counters *counters, unsigned int first, GError **error);
bool counters_enable(struct counters *counters, GError **error);
bool counters_disable(struct counters *counters, GError **error);
/* Disables the group of @leader, or enables it again. counters_enable() leaves it out meanwhile. */
bool counters_pause(struct counters *counters, struct event *leader, bool paused, GError **error);
/* Returns whether all of the user's events are paused. */
bool counters_are_paused(const struct counters *counters);
void counters_close(struct counters *counters);

/*
 * Reads a counter. Fails, and zeroes @count, if read() fails or the event lacks
 * COUNTER_READ_FORMAT. A pinned event that has lost its hardware counter succeeds with all zero.
 */
bool counter_read(const struct counter *counter, struct count *count, GError **error);
/* Returns the value scaled up for multiplexing, or NAN if the counter never ran. */
double count_scaled(const struct count *count);

typedef struct counters counters_t;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(counters_t, counters_close)

#endif
