// SPDX-License-Identifier: GPL-2.0
/* The feature probe, the read ioctl, permissions and every refusal. */
#include <linux/capability.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <time.h>

#include "overhead.h"

#define NOBODY 65534

_Static_assert(sizeof(struct perf_overhead_record) == 56, "record head");
_Static_assert(sizeof(struct perf_overhead_entry) == 48, "entry");
_Static_assert(sizeof(struct perf_overhead_read) == 24, "read request");
_Static_assert(sizeof(struct perf_overhead_account) == 80, "account");
_Static_assert(sizeof(struct perf_overhead_accounts) == 24, "accounts request");
_Static_assert(sizeof(struct perf_event_rate) == 16, "rate");

static __u64 buffer[MAX_ACCOUNTS * sizeof(struct perf_overhead_account) / sizeof(__u64)];

#define READ_ERRNO(fd, ...)                              \
	ERRNO_OF(ioctl(fd, PERF_EVENT_IOC_OVERHEAD_READ, \
		       &(struct perf_overhead_read){ __VA_ARGS__ }))
#define WHOLE_BUFFER .buf = (uintptr_t)buffer, .size = sizeof(buffer)

#define ACCOUNTS_ERRNO(fd, ...)                              \
	ERRNO_OF(ioctl(fd, PERF_EVENT_IOC_OVERHEAD_ACCOUNTS, \
		       &(struct perf_overhead_accounts){ __VA_ARGS__ }))
#define ACCOUNT_SIZE sizeof(struct perf_overhead_account)
#define ALL_ACCOUNTS .buf = (uintptr_t)buffer, .nr = MAX_ACCOUNTS

static int interval_errno(int fd, __u64 ns)
{
	return ERRNO_OF(ioctl(fd, PERF_EVENT_IOC_OVERHEAD_INTERVAL, &ns));
}

TEST(sysfs_agrees_with_the_header)
{
	struct totals totals = read_totals(open_listener(SELF, ANY));

	EXPECT_EQ(PERF_OVERHEAD_VERSION, read_number(PERF_OVERHEAD_SYSFS "/version"));
	EXPECT_EQ(PERF_RECORD_OVERHEAD, read_number(PERF_OVERHEAD_SYSFS "/record_type"));
	EXPECT_EQ(PERF_ATTR_OVERHEAD_BIT, read_number(PERF_OVERHEAD_SYSFS "/attr_bit"));
	EXPECT_EQ(PERF_OVERHEAD_IOC_BASE, read_number(PERF_OVERHEAD_SYSFS "/ioctl_base"));
	EXPECT_EQ(totals.head.kinds, read_number(PERF_OVERHEAD_SYSFS "/kinds"));
	EXPECT_EQ((1ULL << KINDS) - 1, totals.head.kinds & ((1ULL << KINDS) - 1));
}

TEST(read_gives_a_whole_record_and_no_more)
{
	struct perf_overhead_read request = { WHOLE_BUFFER, .cpu = home_cpu };
	const struct perf_overhead_record *record = (const void *)buffer;
	int listener = open_listener(ANY, home_cpu);
	__u64 before, after;

	memset(buffer, 0xff, sizeof(buffer));
	before = now();
	ASSERT_EQ(0, ioctl(listener, PERF_EVENT_IOC_OVERHEAD_READ, &request));
	after = now();

	EXPECT_EQ(PERF_RECORD_OVERHEAD, record->header.type);
	EXPECT_EQ(request.size, record->header.size);
	EXPECT_EQ(request.size, record->head_size + record->nr_entries * record->entry_size +
					record->nr_buckets * sizeof(__u64));
	EXPECT_LE(request.size, PERF_OVERHEAD_RECORD_MAX);
	EXPECT_EQ(~0ULL, buffer[request.size / sizeof(__u64)]);
	EXPECT_GE(record->head_size, sizeof(*record));
	EXPECT_GE(record->entry_size, sizeof(struct perf_overhead_entry));
	EXPECT_EQ(0, (record->head_size | record->entry_size) % sizeof(__u64));
	EXPECT_EQ(event_id(listener), record->id);
	EXPECT_EQ(home_cpu, record->cpu);
	EXPECT_EQ(0, record->reserved);
	EXPECT_BETWEEN(before, record->time, after);
	EXPECT_EQ(-1, read_totals(listener).head.cpu);
}

TEST(a_listener_that_never_ran_reads_zero)
{
	struct perf_event_attr attr = listening(dummy_attr());
	struct totals totals, zero = { 0 };
	int listener;

	attr.disabled = 1;
	listener = open_event(attr, SELF, ANY);
	watch_marks();
	mark(1);
	nap(MS);
	totals = read_totals(listener);
	EXPECT_EQ(0, totals.head.time_enabled);
	EXPECT_EQ(0, memcmp(totals.kind, zero.kind, sizeof(zero.kind)));
	EXPECT_EQ(0, histogram_count(&totals));
}

TEST(ioctls_need_a_listener)
{
	int plain = open_event(dummy_attr(), SELF, ANY);

	EXPECT_EQ(ENODATA, READ_ERRNO(plain, WHOLE_BUFFER, .cpu = -1));
	EXPECT_EQ(ENODATA, interval_errno(plain, SECOND));
	EXPECT_EQ(ENODATA, ACCOUNTS_ERRNO(plain, ALL_ACCOUNTS, .entry_size = ACCOUNT_SIZE));
}

TEST(the_next_ioctl_number_is_free)
{
	EXPECT_EQ(ENOTTY,
		  ERRNO_OF(ioctl(open_listener(SELF, ANY), _IOW('$', 0xff, __u64), buffer)));
}

TEST(read_refuses_bad_arguments)
{
	int task = open_listener(SELF, ANY), cpu = open_listener(ANY, home_cpu);

	EXPECT_EQ(0, READ_ERRNO(task, WHOLE_BUFFER, .cpu = -1));
	EXPECT_EQ(EINVAL, READ_ERRNO(task, WHOLE_BUFFER, .cpu = -1, .flags = 1));
	EXPECT_EQ(EINVAL, READ_ERRNO(task, WHOLE_BUFFER, .cpu = -1, .reserved = 1));
	EXPECT_EQ(EINVAL, READ_ERRNO(task, WHOLE_BUFFER, .cpu = -2));
	EXPECT_EQ(EINVAL, READ_ERRNO(task, WHOLE_BUFFER, .cpu = INT32_MAX));
	EXPECT_EQ(EINVAL, READ_ERRNO(cpu, WHOLE_BUFFER, .cpu = home_cpu + 1));
	EXPECT_EQ(EFAULT, READ_ERRNO(task, .buf = 8, .size = sizeof(buffer), .cpu = -1));
	EXPECT_EQ(EFAULT, ERRNO_OF(ioctl(task, PERF_EVENT_IOC_OVERHEAD_READ, NULL)));
}

TEST(read_says_how_much_room_it_needs)
{
	struct perf_overhead_read request = { .cpu = -1 };
	int listener = open_listener(SELF, ANY);

	EXPECT_EQ(ENOSPC, ERRNO_OF(ioctl(listener, PERF_EVENT_IOC_OVERHEAD_READ, &request)));
	ASSERT_EQ(read_totals(listener).head.header.size, request.size);
	EXPECT_EQ(ENOSPC, READ_ERRNO(listener, .buf = (uintptr_t)buffer, .size = request.size - 1,
				     .cpu = -1));
	EXPECT_EQ(0, buffer[0]);
	EXPECT_EQ(0,
		  READ_ERRNO(listener, .buf = (uintptr_t)buffer, .size = request.size, .cpu = -1));
}

TEST(interval_has_limits)
{
	int listener = open_listener(ANY, home_cpu);

	EXPECT_EQ(EINVAL, interval_errno(listener, 0));
	EXPECT_EQ(EINVAL, interval_errno(listener, PERF_OVERHEAD_INTERVAL_MIN - 1));
	EXPECT_EQ(0, interval_errno(listener, PERF_OVERHEAD_INTERVAL_MIN));
	EXPECT_EQ(0, interval_errno(listener, PERF_OVERHEAD_INTERVAL_MAX));
	EXPECT_EQ(EINVAL, interval_errno(listener, PERF_OVERHEAD_INTERVAL_MAX + 1));
	EXPECT_EQ(EFAULT, ERRNO_OF(ioctl(listener, PERF_EVENT_IOC_OVERHEAD_INTERVAL, NULL)));
}

TEST(accounts_refuses_bad_arguments)
{
	int fd = open_listener(SELF, ANY);

	EXPECT_EQ(0, ACCOUNTS_ERRNO(fd, ALL_ACCOUNTS, .entry_size = ACCOUNT_SIZE));
	EXPECT_EQ(EINVAL, ACCOUNTS_ERRNO(fd, ALL_ACCOUNTS, .entry_size = ACCOUNT_SIZE, .flags = 1));
	EXPECT_EQ(EINVAL,
		  ACCOUNTS_ERRNO(fd, ALL_ACCOUNTS, .entry_size = ACCOUNT_SIZE, .reserved = 1));
	EXPECT_EQ(EINVAL, ACCOUNTS_ERRNO(fd, ALL_ACCOUNTS, .entry_size = ACCOUNT_SIZE - 8));
	EXPECT_EQ(EINVAL, ACCOUNTS_ERRNO(fd, .nr = 1, .entry_size = 4096 + 8));
	EXPECT_EQ(ENOSPC, ACCOUNTS_ERRNO(fd, .buf = (uintptr_t)buffer, .nr = 1,
					 .entry_size = ACCOUNT_SIZE));
	EXPECT_EQ(EFAULT,
		  ACCOUNTS_ERRNO(fd, .buf = 8, .nr = UINT32_MAX, .entry_size = ACCOUNT_SIZE));
	EXPECT_EQ(EFAULT, ERRNO_OF(ioctl(fd, PERF_EVENT_IOC_OVERHEAD_ACCOUNTS, NULL)));
}

TEST(a_listener_leads_or_stands_alone)
{
	int plain = open_event(dummy_attr(), SELF, ANY), listener = open_listener(SELF, ANY);

	EXPECT_EQ(EINVAL, ERRNO_OF(try_open(listening(dummy_attr()), SELF, ANY, plain, 0)));
	EXPECT_EQ(0, ERRNO_OF(try_open(dummy_attr(), SELF, ANY, listener, 0)));
}

TEST(a_listeners_clock_is_safe_in_an_nmi)
{
	struct perf_event_attr attr = listening(dummy_attr());

	attr.clockid = CLOCK_REALTIME;
	EXPECT_EQ(EINVAL, ERRNO_OF(try_open(attr, SELF, ANY, -1, 0)));
}

/* Becomes nobody, with @capabilities (a mask of those from 32 up) and no others. */
static void drop_privileges(int paranoid, __u32 capabilities)
{
	struct __user_cap_header_struct header = { .version = _LINUX_CAPABILITY_VERSION_3 };
	struct __user_cap_data_struct sets[2] = {
		[1] = { .effective = capabilities, .permitted = capabilities },
	};

	must(write_number(SYSCTL("event_paranoid"), paranoid));
	must(!prctl(PR_SET_KEEPCAPS, 1) && !setresuid(NOBODY, NOBODY, NOBODY));
	must(!syscall(SYS_capset, &header, sets));
}

static int open_errno(bool listen, pid_t pid, int cpu)
{
	struct perf_event_attr attr = dummy_attr();

	attr.exclude_kernel = 1;
	return ERRNO_OF(try_open(listen ? listening(attr) : attr, pid, cpu, -1, 0));
}

TEST(listening_needs_the_right_to_profile_the_kernel)
{
	drop_privileges(2, 0);
	EXPECT_EQ(0, open_errno(false, SELF, ANY));
	EXPECT_EQ(EACCES, open_errno(true, SELF, ANY));
}

TEST(listening_does_not_widen_the_scope)
{
	drop_privileges(1, 0);
	EXPECT_EQ(0, open_errno(true, SELF, ANY));
	EXPECT_EQ(EACCES, open_errno(true, getppid(), ANY));
	EXPECT_EQ(EACCES, open_errno(true, ANY, home_cpu));
}

TEST(accounts_need_privilege_at_the_time_of_asking)
{
	int listener = open_listener(SELF, ANY);

	drop_privileges(-1, 0);
	EXPECT_EQ(0, READ_ERRNO(listener, WHOLE_BUFFER, .cpu = -1));
	EXPECT_EQ(EACCES, ACCOUNTS_ERRNO(listener, ALL_ACCOUNTS, .entry_size = ACCOUNT_SIZE));
}

TEST(cap_perfmon_is_enough)
{
	drop_privileges(2, CAP_TO_MASK(CAP_PERFMON));
	EXPECT_EQ(0, ACCOUNTS_ERRNO(open_listener(ANY, home_cpu), ALL_ACCOUNTS,
				    .entry_size = ACCOUNT_SIZE));
}
