/* SPDX-License-Identifier: GPL-2.0 */
/* Clocks, CPUs, tasks, cgroups and settings. What cannot be done ends the test as failed. */
#ifndef SELFTESTS_MACHINE_H
#define SELFTESTS_MACHINE_H

#include <linux/types.h>
#include <stdbool.h>
#include <sys/types.h>

#define MS 1000000ULL
#define SECOND (1000 * MS)

/* How long to wait for what must happen, on the slowest emulator. */
#define PATIENCE (20 * SECOND)

#define SYSCTL(name) "/proc/sys/kernel/perf_" name

#define must(condition) ((condition) ? (void)0 : fail_at(__FILE__, __LINE__, #condition))
void fail_at(const char *file, int line, const char *what) __attribute__((noreturn));

__u64 now(void); /* CLOCK_MONOTONIC_RAW, which NTP does not bend away from perf's clock */
void nap(__u64 ns);
void spin(__u64 ns);

/* Decimal or 0x...; -1 if there is no such file. */
long long read_number(const char *path_format, ...) __attribute__((format(printf, 1, 2)));
bool write_number(const char *path, long long value);

/* Two CPUs that tests may use. With one CPU, other_cpu is -1. */
extern int home_cpu, other_cpu;
void pin(int cpu);
bool set_online(int cpu, bool online);

/* Leaves the caller on home_cpu with the sample rate held steady; undone at exit(). */
void claim_machine(void);
void set_throttling(bool on);

/* A child that waits for release(), and then returns 0 from fork_held(). */
pid_t fork_held(void);
void release(pid_t child);
void reap(pid_t child);	      /* it must exit with 0 */
void run_to_end(pid_t child); /* both */

/* Cgroups live under one that is removed at exit(); "" names that one. */
bool is_realtime(void);
bool have_cgroups(void);
int cgroup_open(const char *name); /* creates it if need be */
void cgroup_enter(const char *name, pid_t pid);

#endif
