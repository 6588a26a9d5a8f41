// SPDX-License-Identifier: GPL-2.0
#include "counters/open_error.h"

#include <errno.h>
#include <inttypes.h>
#include <signal.h>
#include <unistd.h>

#include "base/sysfs.h"
#include "counters/listener.h"
#include "events/pmu.h"
#include "os/access.h"

bool open_error_is_unsupported(int code)
{
	return code == ENOENT || code == ENODEV || code == ENXIO || code == EOPNOTSUPP ||
	       code == EINVAL || code == ENOSYS;
}

bool attempt_opens_as(const struct open_attempt *attempt, const struct perf_event_attr *attr)
{
	struct perf_event_attr disabled = *attr;
	int fd;

	disabled.disabled = 1;
	fd = perf_open(&disabled, attempt->pid, attempt->cpu, -1, attempt->flags);
	return fd >= 0 && !close(fd);
}

bool attempt_opens_alone(const struct open_attempt *attempt)
{
	return attempt->group_fd >= 0 && attempt_opens_as(attempt, &attempt->attr);
}

static char *needs_level(const char *what, int level)
{
	return g_strdup_printf(
		"%s is not allowed while kernel.perf_event_paranoid is %d; run as root or with %s, or have root run 'sysctl kernel.perf_event_paranoid=%d'",
		what, access_paranoid(), access_capability_needed(), level);
}

static bool is_foreign_task(pid_t pid)
{
	struct perf_event_attr dummy = perf_dummy_attr();

	return pid > 0 && !perf_try(&dummy, 0, -1) && perf_try(&dummy, pid, -1) == EACCES;
}

static char *explain_permission(const struct open_attempt *attempt, int code)
{
	const struct perf_event_attr *attr = &attempt->attr;
	int level = access_is_privileged() ? -1 : access_paranoid();

	if (access_is_closed())
		return needs_level("any use of perf events",
				   attempt_is_cpu_wide(attempt)				   ? 0
				   : attempt->event->levels_given && !attr->exclude_kernel ? 1
											   : 2);
	if (level > 0 && attempt_is_cpu_wide(attempt))
		return needs_level("watching whole CPUs", 0);
	if (!attempt_is_cpu_wide(attempt) && is_foreign_task(attempt->pid))
		return g_strdup_printf(
			"task %d belongs to another user, or may not be traced; run as its owner, as root or with CAP_PERFMON",
			attempt->pid);
	if (level > 1 && !attr->exclude_kernel)
		return needs_level("measuring the kernel", 1);
	if (level > -1 && attr->type == PERF_TYPE_TRACEPOINT)
		return needs_level("sampling this tracepoint", -1);
	if (!access_is_privileged())
		return g_strdup("it needs root or CAP_PERFMON");
	return g_strdup_printf(
		"%s, in spite of CAP_PERFMON; a security module, kernel lockdown or the hypervisor forbids it",
		g_strerror(code));
}

static bool has_core_pmu(void)
{
	g_autoptr(GPtrArray) pmus = pmus_load(NULL);

	return pmus_count_cores(pmus);
}

static bool is_hardware(const struct perf_event_attr *attr)
{
	return attr->type == PERF_TYPE_HARDWARE || attr->type == PERF_TYPE_HW_CACHE ||
	       attr->type == PERF_TYPE_RAW;
}

/* Clears one attr field after another, and blames the field without which the event opens. */
static const char *find_rejected_field(const struct open_attempt *attempt)
{
	struct perf_event_attr attr = attempt->attr;

	/* If the unchanged attr opens now, the failure was transient and no field is to blame. */
	if (attempt_opens_as(attempt, &attr))
		return NULL;
	attr.sample_type &= ~(uint64_t)PERF_SAMPLE_BRANCH_STACK;
	attr.branch_sample_type = 0;
	if (attempt_opens_as(attempt, &attr))
		return "it has no branch records (LBR) on this machine; use --call-graph fp or dwarf";
	attr.precise_ip = 0;
	if (attempt_opens_as(attempt, &attr))
		return "this machine cannot sample it that precisely; use fewer p modifiers, or P";
	attr.sample_type &= ~(uint64_t)PERF_SAMPLE_READ;
	if (attempt_opens_as(attempt, &attr))
		return "this kernel cannot put counts (:S) in the samples of inherited events; add -i or -a";
	attr.exclude_idle = 0;
	if (attempt_opens_as(attempt, &attr))
		return "its PMU cannot leave out idle time; drop the I modifier";
	attr.use_clockid = 0;
	if (attempt_opens_as(attempt, &attr))
		return "the chosen clock cannot be read in its interrupt; use the monotonic clock";
	attr.exclude_user = attr.exclude_kernel = attr.exclude_hv = 0;
	attr.exclude_host = attr.exclude_guest = 0;
	if (attempt_opens_as(attempt, &attr))
		return "its PMU cannot tell user, kernel and guest apart; drop the modifiers";
	attr.sample_period = attr.freq = attr.sample_type = 0;
	if (attempt_opens_as(attempt, &attr))
		return "it can be counted (perfx stat), but not sampled in this way";
	return NULL;
}

static char *explain_unsupported(const struct open_attempt *attempt, int code)
{
	const struct perf_event_attr *attr = &attempt->attr;
	const char *part;

	if (attr->freq && attr->sample_freq > access_rate_ceiling())
		return g_strdup_printf(
			"%" PRIu64
			" Hz is above kernel.perf_event_max_sample_rate, which is %" PRIu64,
			(uint64_t)attr->sample_freq, access_rate_ceiling());
	if (attempt->event->uncore && !attempt_is_cpu_wide(attempt))
		return g_strdup("its PMU counts for the whole machine, not for a task; add -a");
	if (attempt->event->topdown == TOPDOWN_METRIC &&
	    (attr->sample_period || attempt->event->leader->topdown != TOPDOWN_SLOTS))
		return g_strdup(
			"it cannot be sampled, and is counted only in a group that slots leads, as in {slots,topdown-retiring}");
	if (attempt_opens_alone(attempt))
		return g_strdup(
			"it does not fit in its group, whose events must all be on one PMU at once; split the group, or give it the W modifier");
	/* ENOENT comes from a PMU that has not looked any further than the event's number. */
	part = code == ENOENT ? NULL : find_rejected_field(attempt);
	if (part)
		return g_strdup(part);
	if (attr->exclude_kernel && !attempt->event->attr.exclude_kernel && code == EINVAL)
		return needs_level("an event that cannot leave the kernel out", 1);
	if (is_hardware(attr))
		return g_strdup(
			has_core_pmu()
				? "this machine's PMU does not have it"
				: "this machine has no PMU, as is common in virtual machines");
	if (attr->type == PERF_TYPE_BREAKPOINT && code == EINVAL)
		return g_strdup(
			"the CPU cannot watch that address, length and access; the address must be a multiple of the length, and x86 cannot watch reads alone");
	return g_strdup_printf("this kernel does not support it (%s)", g_strerror(code));
}

char *open_error_explain(const struct open_attempt *attempt, int code)
{
	int64_t depth;

	if (code == EACCES || code == EPERM)
		return explain_permission(attempt, code);
	if (open_error_is_unsupported(code))
		return explain_unsupported(attempt, code);
	if (code == EUSERS)
		return listener_open_error(code);
	if (code == EBUSY)
		return g_strdup("another program holds its PMU for itself");
	if (code == ENOSPC && attempt->attr.type == PERF_TYPE_BREAKPOINT)
		return g_strdup("all of the CPU's breakpoint registers are in use");
	if (code == EOVERFLOW && sysfs_number(&depth, "/proc/sys/kernel/perf_event_max_stack"))
		return g_strdup_printf("call chains are limited to %" PRId64
				       " frames by kernel.perf_event_max_stack",
				       depth);
	if (code == E2BIG && attempt->group_fd >= 0)
		return g_strdup("its group is larger than the kernel allows");
	return g_strdup(g_strerror(code));
}
