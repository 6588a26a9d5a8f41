/* SPDX-License-Identifier: GPL-2.0 */
/* What this process may do with perf events, and the limits on it. */
#ifndef PERFX_OS_ACCESS_H
#define PERFX_OS_ACCESS_H

#include <linux/capability.h>
#include <linux/perf_event.h>
#include <stdint.h>
#include <sys/resource.h>
#include <sys/types.h>

#include "base/error.h"

/* The system call, with close-on-exec. */
int perf_open(const struct perf_event_attr *attr, pid_t pid, int cpu, int group_fd,
	      unsigned long flags);
/* 0 if such an event opens, or the errno. */
int perf_try(const struct perf_event_attr *attr, pid_t pid, int cpu);
/* A disabled event that counts nothing, and needs the least privilege. */
struct perf_event_attr perf_dummy_attr(void);

/* Fails if the kernel has no perf events, or a seccomp filter refuses or punishes the call. */
bool access_check_syscall(GError **error);
/* For the whole machine, and not merely inside a user namespace. */
bool access_has_capability(unsigned int capability);
/* CAP_PERFMON or CAP_SYS_ADMIN. */
bool access_is_privileged(void);
/* kernel.perf_event_paranoid; the kernel's default if it cannot be read. */
int access_paranoid(void);
/* kernel.perf_event_max_sample_rate; UINT64_MAX if it cannot be read. */
uint64_t access_rate_ceiling(void);

struct descriptor_limit {
	/* In all, those that were open before included. */
	rlim_t needed, allowed;
	/* The soft limit as it was. */
	rlim_t before;
};

/* Raises the soft limit, if need be and as far as it goes, to fit @more descriptors. */
struct descriptor_limit descriptors_reserve(size_t more);
void descriptors_release(const struct descriptor_limit *fd_limit);
bool descriptors_fail(const struct descriptor_limit *fd_limit, GError **error);

#endif
