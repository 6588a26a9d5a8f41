/* SPDX-License-Identifier: GPL-2.0 */
/* The system calls that the benchmarks' programs share. Each function exits on an error. */
#ifndef TRUTH_SYSTEM_H
#define TRUTH_SYSTEM_H

#include <linux/perf_event.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

#define PAGE 4096L
#define CGROUPS "/sys/fs/cgroup/"
#define CYCLES .type = PERF_TYPE_HARDWARE, .config = PERF_COUNT_HW_CPU_CYCLES
#define SOFTWARE(id) .type = PERF_TYPE_SOFTWARE, .config = PERF_COUNT_SW_##id

/* Returns @result if it is not negative. */
long must(long result, const char *what);
uint64_t now_ns(void);
/* Waits for @child, which must exit with 0. */
void reap(pid_t child);

void make_listener(struct perf_event_attr *attr);
/* Unlike the others, it returns -1 on an error. */
int try_open_event(struct perf_event_attr attr, pid_t task, int cpu, unsigned long flags);
int open_event(struct perf_event_attr attr, pid_t task, int cpu, unsigned long flags);
/* Maps a read-only ring, which overwrites itself: records are written and need no reader. */
void *map_ring(int event);
void unmap_ring(void *ring);
/* Adds up the counts of each kind whose bit is set in @kinds. */
uint64_t operations_heard(int listener, uint64_t kinds);

#endif
