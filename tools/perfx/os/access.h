/* SPDX-License-Identifier: GPL-2.0 */
/* perf_event_open(), and the permissions and limits that decide what this process may open. */
#ifndef PERFX_OS_ACCESS_H
#define PERFX_OS_ACCESS_H

#include <linux/capability.h>
#include <linux/perf_event.h>
#include <stdint.h>
#include <sys/resource.h>
#include <sys/types.h>

#include "base/access_filter.h"
#include "base/error.h"

/* Calls perf_event_open() with close-on-exec. Returns the descriptor, or -1 and sets errno. */
int perf_open(const struct perf_event_attr *attr, pid_t pid, int cpu, int group_fd,
	      unsigned long flags);
/* Opens such an event and closes it again. Returns 0, or the errno of the failure. */
int perf_try(const struct perf_event_attr *attr, pid_t pid, int cpu);
/* Returns the attr of a disabled event that counts nothing and needs the least privilege. */
struct perf_event_attr perf_dummy_attr(void);

/*
 * Checks that perf_event_open() can be called at all. Fails with ENOSYS if the kernel has no perf
 * events, and with EPERM if a seccomp filter rejects the call or would kill the caller.
 */
bool access_check_syscall(GError **error);
/* Returns whether this process has @capability in the initial user namespace. */
bool access_has_capability(unsigned int capability);
/* Returns whether this process has CAP_PERFMON or CAP_SYS_ADMIN. */
bool access_is_privileged(void);
/* Returns kernel.perf_event_paranoid, or the kernel's default of 2 if it cannot be read. */
int access_paranoid(void);
/*
 * Returns whether this process may open no event at all. Debian's kernels add a paranoid level 3,
 * which only CAP_SYS_ADMIN gets past. Upstream's treat 3 as 2.
 */
bool access_is_closed(void);
/* Returns the name of the capability that would lift kernel.perf_event_paranoid here. */
const char *access_capability_needed(void);
/* Returns kernel.perf_event_max_sample_rate, or UINT64_MAX if it cannot be read. */
uint64_t access_rate_ceiling(void);

/* The state of RLIMIT_NOFILE after descriptors_reserve(). */
struct descriptor_limit {
	/* The descriptors that the process needs in all, and the soft limit now. */
	rlim_t needed, allowed;
	/* The soft limit before it was raised. */
	rlim_t before;
};

/*
 * Raises the soft limit, as far as the hard limit allows, to fit @more descriptors. It cannot fail:
 * the caller compares @needed with @allowed.
 */
struct descriptor_limit descriptors_reserve(size_t more);
/* Restores the soft limit, unless something else has changed it since. */
void descriptors_release(const struct descriptor_limit *fd_limit);
/* Sets an EMFILE error that gives both numbers and the remedy. Returns false. */
bool descriptors_fail(const struct descriptor_limit *fd_limit, GError **error);

#endif
