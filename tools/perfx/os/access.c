// SPDX-License-Identifier: GPL-2.0
#include "os/access.h"

#include <errno.h>
#include <inttypes.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/sysfs.h"

/* Spare descriptors, for the output and the files in /proc that are opened after the events. */
#define DESCRIPTORS_SPARE 8
#define DESCRIPTORS_COMFORT 64

int perf_open(const struct perf_event_attr *attr, pid_t pid, int cpu, int group_fd,
	      unsigned long flags)
{
	/* The kernel writes to an attr whose size it rejects. */
	struct perf_event_attr copy = *attr;

	return (int)syscall(SYS_perf_event_open, &copy, pid, cpu, group_fd,
			    flags | PERF_FLAG_FD_CLOEXEC);
}

int perf_try(const struct perf_event_attr *attr, pid_t pid, int cpu)
{
	int fd = perf_open(attr, pid, cpu, -1, 0);

	if (fd < 0)
		return errno;
	close(fd);
	return 0;
}

struct perf_event_attr perf_dummy_attr(void)
{
	return (struct perf_event_attr){ .type = PERF_TYPE_SOFTWARE,
					 .size = sizeof(struct perf_event_attr),
					 .config = PERF_COUNT_SW_DUMMY,
					 .disabled = 1,
					 .exclude_kernel = 1,
					 .exclude_hv = 1 };
}

/* Flags are checked before permissions, so bad ones give EINVAL unless the call is filtered. */
static bool syscall_is_reachable(void)
{
	struct perf_event_attr attr = perf_dummy_attr();

	return perf_open(&attr, 0, -1, -1, ~0UL) < 0 && errno == EINVAL;
}

bool access_check_syscall(GError **error)
{
	if (!access_would_be_killed(syscall_is_reachable) && syscall_is_reachable())
		return true;
	if (!access_is_filtered())
		return fail(error, ENOSYS,
			    "this kernel has no perf events; it needs CONFIG_PERF_EVENTS=y");
	return fail(
		error, EPERM,
		"a seccomp filter forbids perf_event_open(); allow it in the container's profile (docker run --cap-add PERFMON) or the service's SystemCallFilter=");
}

bool access_has_capability(unsigned int capability)
{
	struct __user_cap_header_struct header = { .version = _LINUX_CAPABILITY_VERSION_3 };
	struct __user_cap_data_struct sets[_LINUX_CAPABILITY_U32S_3] = { 0 };
	g_autofree char *users = sysfs_text("/proc/self/uid_map");

	/* Only the initial user namespace maps every user ID. */
	return (!users || g_str_has_suffix(users, " 4294967295")) &&
	       !syscall(SYS_capget, &header, sets) &&
	       sets[CAP_TO_INDEX(capability)].effective & CAP_TO_MASK(capability);
}

bool access_is_privileged(void)
{
	return access_has_capability(CAP_PERFMON) || access_has_capability(CAP_SYS_ADMIN);
}

int access_paranoid(void)
{
	int64_t level = 2;

	sysfs_number(&level, "/proc/sys/kernel/perf_event_paranoid");
	return (int)level;
}

bool access_is_closed(void)
{
	struct perf_event_attr attr = perf_dummy_attr();

	return access_paranoid() > 2 && !access_has_capability(CAP_SYS_ADMIN) &&
	       perf_try(&attr, 0, -1) == EACCES;
}

const char *access_capability_needed(void)
{
	return access_is_closed() ? "CAP_SYS_ADMIN" : "CAP_PERFMON";
}

uint64_t access_rate_ceiling(void)
{
	int64_t hz;

	return sysfs_number(&hz, "/proc/sys/kernel/perf_event_max_sample_rate") ? (uint64_t)hz
										: UINT64_MAX;
}

struct descriptor_limit descriptors_reserve(size_t more)
{
	g_autoptr(GPtrArray) in_use = sysfs_names("/proc/self/fd");
	struct descriptor_limit fd_limit = { .needed = in_use->len + more + DESCRIPTORS_SPARE };
	struct rlimit limit = { 0 };

	getrlimit(RLIMIT_NOFILE, &limit);
	fd_limit.before = fd_limit.allowed = limit.rlim_cur;
	if (fd_limit.needed > limit.rlim_cur) {
		limit.rlim_cur = MIN(limit.rlim_max, 2 * fd_limit.needed + DESCRIPTORS_COMFORT);
		if (!setrlimit(RLIMIT_NOFILE, &limit))
			fd_limit.allowed = limit.rlim_cur;
	}
	return fd_limit;
}

void descriptors_release(const struct descriptor_limit *fd_limit)
{
	struct rlimit limit;

	if (fd_limit->allowed == fd_limit->before || getrlimit(RLIMIT_NOFILE, &limit) ||
	    limit.rlim_cur != fd_limit->allowed)
		return;
	limit.rlim_cur = fd_limit->before;
	setrlimit(RLIMIT_NOFILE, &limit);
}

bool descriptors_fail(const struct descriptor_limit *fd_limit, GError **error)
{
	return fail(
		error, EMFILE,
		"this needs %ju file descriptors and %ju are allowed; raise the hard limit (ulimit -Hn, RLIMIT_NOFILE), or watch fewer events, threads or CPUs",
		(uintmax_t)fd_limit->needed, (uintmax_t)fd_limit->allowed);
}
