// SPDX-License-Identifier: GPL-2.0
/* Kernels and PMUs that are not at hand, played by a filter in front of the real system call. */
#include <dlfcn.h>
#include <errno.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "counters/listener.h"
#include "counters/open_target.h"
#include "counters/perf_clock.h"
#include "events/parse.h"
#include "os/access.h"
#include "tests/unit/test.h"

/* Returns an errno, or 0 to let the attr, which it may change, go on to the kernel. */
static int (*played_kernel)(struct perf_event_attr *attr);

long syscall(long number, ...)
{
	long (*real)(long, ...) = dlsym(RTLD_NEXT, "syscall");
	struct perf_event_attr *attr;
	long rest[5];
	va_list args;
	int code;

	va_start(args, number);
	attr = va_arg(args, void *);
	for (size_t i = 0; i < G_N_ELEMENTS(rest); i++)
		rest[i] = va_arg(args, long);
	va_end(args);
	code = number == SYS_perf_event_open && played_kernel ? played_kernel(attr) : 0;
	if (!code)
		return real(number, attr, rest[0], rest[1], rest[2], rest[3], rest[4]);
	errno = code;
	return -1;
}

/* What PERF_EVENT_IOC_OVERHEAD_SCOPE_ONLY fails with, or 0, and how often it was called. */
static int scope_only_errno;
static unsigned int scope_only_calls;

int ioctl(int fd, unsigned long request, ...)
{
	va_list args;
	void *argument;

	if (request == PERF_EVENT_IOC_OVERHEAD_SCOPE_ONLY) {
		scope_only_calls++;
		errno = scope_only_errno;
		return scope_only_errno ? -1 : 0;
	}
	va_start(args, request);
	argument = va_arg(args, void *);
	va_end(args);
	return (int)syscall(SYS_ioctl, (long)fd, request, argument, 0L, 0L, 0L);
}

static int linux_5_4(struct perf_event_attr *attr)
{
	return attr->build_id || attr->cgroup || attr->sample_type & PERF_SAMPLE_CGROUP ||
			       attr->read_format & PERF_FORMAT_LOST || listener_marked(attr)
		       ? EINVAL
		       : 0;
}

static int no_pmu(struct perf_event_attr *attr)
{
	return attr->type == PERF_TYPE_HARDWARE ? ENOENT : 0;
}

/* It has one level of precision, and no branch records. */
static int modest_pmu(struct perf_event_attr *attr)
{
	if (attr->precise_ip > 1 || attr->sample_type & PERF_SAMPLE_BRANCH_STACK)
		return EOPNOTSUPP;
	attr->type = PERF_TYPE_SOFTWARE;
	attr->config = PERF_COUNT_SW_DUMMY;
	return 0;
}

static unsigned int room_for_listeners;

/* The real kernel need not have listeners, so it is not asked for one. */
static int few_listeners(struct perf_event_attr *attr)
{
	if (!listener_marked(attr))
		return 0;
	if (!room_for_listeners)
		return EUSERS;
	room_for_listeners--;
	listener_mark(attr, false);
	return 0;
}

static GPtrArray *events_of(const char *text)
{
	GPtrArray *events = events_new();

	assert_true(
		events_parse(events, text, &(struct event_sources){ "/nonexistent", NULL }, NULL));
	return events;
}

static struct event *first(const GPtrArray *events)
{
	return events->pdata[0];
}

static void assert_refused(const struct counters_plan *plan, const char *reason)
{
	g_autoptr(GError) error = NULL;

	assert_null(counters_open(plan, &error));
	if (!strstr(error->message, reason))
		fail_msg("%s", error->message);
}

TEST(an_old_kernel_loses_only_what_it_lacks)
{
	g_autoptr(GPtrArray) events = events_of("cpu-clock:u");
	struct perf_event_attr *attr = &first(events)->attr;
	g_autoptr(counters_t) counters = NULL;

	played_kernel = linux_5_4;
	attr->build_id = attr->cgroup = attr->mmap2 = attr->ksymbol = 1;
	attr->sample_type = PERF_SAMPLE_IP | PERF_SAMPLE_CGROUP;
	attr->read_format = COUNTER_READ_FORMAT | PERF_FORMAT_LOST;
	counters = counters_open(&(struct counters_plan){ events, .listen = true }, NULL);
	assert_non_null(counters);
	assert_true(!attr->build_id && !attr->cgroup && attr->mmap2 && attr->ksymbol);
	assert_true(attr->sample_type == PERF_SAMPLE_IP &&
		    attr->read_format == COUNTER_READ_FORMAT);
	assert_int_equal(counters->listen_errno, EINVAL);
	assert_int_equal(counters->notes->len, 1);
}

TEST(cycles_becomes_a_clock_only_where_that_is_allowed)
{
	g_autoptr(GPtrArray) events = events_of("cycles:upp");
	g_autoptr(counters_t) counters = NULL;

	played_kernel = no_pmu;
	assert_refused(&(struct counters_plan){ .events = events }, "cannot open cycles:upp");
	counters = counters_open(&(struct counters_plan){ events, .clock_fallback = true }, NULL);
	assert_non_null(counters);
	assert_string_equal(first(events)->name, "cpu-clock:u");
	assert_true(event_is_clock(&first(events)->attr));
}

TEST(a_pmu_that_lacks_one_thing_is_not_given_up)
{
	g_autoptr(GPtrArray) best = events_of("cycles:uP");
	g_autoptr(GPtrArray) exact = events_of("cycles:upp");
	g_autoptr(GPtrArray) branches = events_of("cycles:u");
	g_autoptr(counters_t) counters = NULL;

	played_kernel = modest_pmu;
	counters = counters_open(&(struct counters_plan){ best, .clock_fallback = true }, NULL);
	assert_non_null(counters);
	assert_int_equal(first(best)->attr.precise_ip, 1);
	assert_refused(&(struct counters_plan){ exact, .clock_fallback = true }, "that precisely");
	first(branches)->attr.sample_type = PERF_SAMPLE_BRANCH_STACK;
	assert_refused(&(struct counters_plan){ branches, .clock_fallback = true }, "(LBR)");
}

TEST(an_event_opens_only_on_the_cpus_of_its_pmu)
{
	g_autoptr(GPtrArray) events = events_of("{cs:u,faults:u},dummy:u");
	g_autofree struct cpus *present = cpus_present(NULL);
	g_autoptr(counters_t) counters = NULL;

	played_kernel = NULL;
	first(events)->cpus = cpus_parse("0", NULL);
	counters = counters_open(&(struct counters_plan){ events, .per_cpu = true }, NULL);
	assert_non_null(counters);
	assert_int_equal(counters->all->len, 2 + present->count);
}

/* Opens three events on two processes, and returns how many of the counters listen. */
static unsigned int listeners_on_two_tasks(unsigned int room, const char *note)
{
	g_autoptr(GPtrArray) events = events_of("cs:u,{faults:u,dummy:u}");
	g_autoptr(GArray) tids = g_array_new(false, false, sizeof(pid_t));
	const struct target target = { .tids = tids, .no_inherit = true };
	g_autoptr(counters_t) counters = NULL;
	unsigned int listeners = 0;

	g_array_append_vals(tids, (pid_t[]){ getpid(), getppid() }, 2);
	played_kernel = few_listeners;
	room_for_listeners = room;
	counters = counters_open(&(struct counters_plan){ events, &target, .listen = true }, NULL);
	assert_non_null(counters);
	assert_int_equal(counters->all->len, 6);
	assert_int_equal(counters->listen_errno, note ? EUSERS : 0);
	assert_int_equal(counters->notes->len, !!note);
	assert_true(!note || strstr(counters->notes->pdata[0], note));
	for (unsigned int i = 0; i < counters->all->len; i++)
		listeners += ((const struct counter *)counters->all->pdata[i])->listens;
	return listeners;
}

TEST(each_task_gets_one_listener_or_if_one_is_full_none_does)
{
	assert_int_equal(listeners_on_two_tasks(2, NULL), 2);
	assert_int_equal(listeners_on_two_tasks(1, "32 overhead listeners"), 0);
	assert_int_equal(listeners_on_two_tasks(0, "32 overhead listeners"), 0);
}

TEST(task_listeners_ask_for_scope_only_and_do_without_it)
{
	const int answers[] = { ENOTTY, 0 };

	for (size_t i = 0; i < G_N_ELEMENTS(answers); i++) {
		scope_only_errno = answers[i];
		scope_only_calls = 0;
		assert_int_equal(listeners_on_two_tasks(2, NULL), 2);
		assert_int_equal(scope_only_calls, 2);
	}
}

static void fault_once(void)
{
	volatile char *page = mmap(NULL, 1, PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	*page = 1;
	munmap((void *)page, 1);
}

TEST(the_perf_clock_is_read_between_two_of_its_own_samples)
{
	struct perf_event_attr attr = perf_dummy_attr();
	size_t page = (size_t)getpagesize();
	struct {
		struct perf_event_header header;
		uint64_t time;
	} * samples;
	uint64_t now;
	char *ring;
	int fd;

	played_kernel = NULL;
	attr.config = PERF_COUNT_SW_PAGE_FAULTS;
	attr.sample_period = 1;
	attr.sample_type = PERF_SAMPLE_TIME;
	fd = perf_open(&attr, 0, -1, -1, 0);
	ring = mmap(NULL, 2 * page, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
	assert_true(ring != MAP_FAILED);
	samples = (void *)(ring + page);
	ioctl(fd, PERF_EVENT_IOC_ENABLE, NULL);
	fault_once();
	now = event_clock_ns(&attr);
	g_usleep(1000);
	fault_once();
	ioctl(fd, PERF_EVENT_IOC_DISABLE, NULL);
	assert_in_range(
		now, samples[0].time,
		samples[((struct perf_event_mmap_page *)ring)->data_head / sizeof(*samples) - 1]
			.time);
	munmap(ring, 2 * page);
	close(fd);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(an_old_kernel_loses_only_what_it_lacks),
		cmocka_unit_test(cycles_becomes_a_clock_only_where_that_is_allowed),
		cmocka_unit_test(a_pmu_that_lacks_one_thing_is_not_given_up),
		cmocka_unit_test(an_event_opens_only_on_the_cpus_of_its_pmu),
		cmocka_unit_test(each_task_gets_one_listener_or_if_one_is_full_none_does),
		cmocka_unit_test(task_listeners_ask_for_scope_only_and_do_without_it),
		cmocka_unit_test(the_perf_clock_is_read_between_two_of_its_own_samples),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
