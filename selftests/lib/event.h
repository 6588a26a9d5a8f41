/* SPDX-License-Identifier: GPL-2.0 */
/* Ordinary perf events and their rings. */
#ifndef SELFTESTS_EVENT_H
#define SELFTESTS_EVENT_H

#include <linux/perf_event.h>
#include <stddef.h>

#include "machine.h"

#define SELF 0
#define ANY (-1)

struct perf_event_attr software_attr(__u64 config);
struct perf_event_attr dummy_attr(void);
struct perf_event_attr cycles_attr(__u64 period);
struct perf_event_attr tracepoint_attr(const char *name); /* "system/event" */
struct perf_event_attr kprobe_attr(const char *function);

/* Whether cycles can be sampled. */
bool have_pmu(void);

/* More cycles events than any PMU has counters. */
#define CROWD 36

int try_open(struct perf_event_attr attr, pid_t pid, int cpu, int group, unsigned long flags);
int open_event(struct perf_event_attr attr, pid_t pid, int cpu);
void enable(int fd);
void disable(int fd);
__u64 event_count(int fd);
__u64 event_id(int fd);

/*
 * A mark is one hit of a tracepoint that nothing else on a machine hits, and
 * so, once an event takes it, exactly one operation of a known kind.
 */
struct perf_event_attr mark_attr(void);
void watch_marks(void); /* on home_cpu and other_cpu, whoever makes them */
void mark(unsigned int times);
pid_t held_marker(unsigned int times); /* a child that makes them once it is released */

struct ring {
	struct perf_event_mmap_page *page;
	__u64 record[8192]; /* the last one taken, unwrapped */
};

struct ring *ring_map(int fd, size_t pages);
/* The next record, or the next one of @type; NULL when there is none. */
const struct perf_event_header *ring_next(struct ring *ring);
const void *ring_next_of(struct ring *ring, __u32 type);
/* Empties the ring, and says how many records of @type it held. */
__u64 ring_count(struct ring *ring, __u32 type);

#endif
