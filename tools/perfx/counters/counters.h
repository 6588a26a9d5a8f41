/* SPDX-License-Identifier: GPL-2.0 */
/* The perf event descriptors of one run. open_target.h opens them. */
#ifndef PERFX_COUNTERS_COUNTERS_H
#define PERFX_COUNTERS_COUNTERS_H

#include "events/event.h"
#include "os/target.h"

/* One descriptor: an event in one place. */
struct counter {
	struct event *event;
	/* The event's position in the list. */
	unsigned int index;
	int fd;
	/* -1 for any CPU. */
	int cpu;
	/* -1 for a CPU or a cgroup. */
	pid_t tid;
	uint64_t id;
	/* It has attr.overhead. */
	bool listens;
	/* Its CPU went offline: it is still readable, and will never count again. */
	bool retired;
};

struct counters_plan {
	/* Borrowed, and changed to what was really opened. */
	GPtrArray *events;
	/* Borrowed. NULL is like all zero. */
	const struct target *target;
	/* The task to follow if the target names neither tasks nor CPUs; 0 is this thread. */
	pid_t pid;
	/* Start that task's counters at its next exec. Ignored with a delay, or another target. */
	bool enable_on_exec;
	/* Bind tasks' counters to each CPU, as rings need for inherited events. */
	bool per_cpu;
	/*
	 * Set attr.overhead on the first group leader that opens in each place
	 * (a CPU, a thread or a cgroup), such that no work is heard twice.
	 */
	bool listen;
	/* Let cycles become cpu-clock where there is no PMU. */
	bool clock_fallback;
	/* An event that this machine lacks gets event->unsupported, and is no failure. */
	bool skip_unsupported;
	/* Refuse a frequency above the kernel's ceiling, instead of lowering it. */
	bool strict_freq;
};

struct counters {
	struct counters_plan plan;
	/* struct counter *, place by place. It only grows, and the pointers stay valid. */
	GPtrArray *all;
	/* Strings for the user, about what was changed or left out; see say_notes(). */
	GPtrArray *notes;
	/* Why none listens although the plan asks for it (EACCES, EINVAL: unpatched), or 0. */
	int listen_errno;
	/* The kernel starts them, at the exec: counters_enable() is not needed. */
	bool starts_on_exec;
	bool enabled;
	struct counters_state *state;
};

struct count {
	uint64_t value, enabled_ns, running_ns;
};

/* What counter_read() needs in attr.read_format. */
#define COUNTER_READ_FORMAT (PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING)

struct counters *counters_new(const struct counters_plan *plan);
/* Takes over @note, and keeps it unless it is there already. */
void counters_note(struct counters *counters, char *note);
bool counters_enable_from(struct counters *counters, unsigned int first, GError **error);
bool counters_enable(struct counters *counters, GError **error);
bool counters_disable(struct counters *counters, GError **error);
void counters_close(struct counters *counters);

/* All zero for a pinned event that lost its counter. */
bool counter_read(const struct counter *counter, struct count *count, GError **error);
/* The value had it run all the time that it was enabled; NAN if it never ran. */
double count_scaled(const struct count *count);

typedef struct counters counters_t;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(counters_t, counters_close)

#endif
