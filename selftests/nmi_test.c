// SPDX-License-Identifier: GPL-2.0
/* The PMU's interrupts, against the kernel's own count of them. */
#include <fcntl.h>

#include "lib/workload.h"
#include "overhead.h"

/* /proc/interrupts has a column for each CPU that is online. */
static int column_of(int cpu)
{
	int column = 0;

	for (int lower = 0; lower < cpu; lower++)
		column += read_number("/sys/devices/system/cpu/cpu%d/online", lower) != 0;
	return column;
}

/* The sum, for @cpu, of the lines of /proc/interrupts that contain @name. */
static __u64 count_interrupts(const char *name, int cpu)
{
	FILE *file = fopen("/proc/interrupts", "r");
	int column = column_of(cpu);
	char *line = NULL;
	size_t size = 0;
	__u64 sum = 0;

	must(file);
	while (getline(&line, &size, file) > 0) {
		char *field = strchr(line, ':');

		if (!field || !strstr(line, name))
			continue;
		field++;
		for (int i = 0; i < column; i++)
			strtoull(field, &field, 10);
		sum += strtoull(field, NULL, 10);
	}
	free(line);
	fclose(file);
	return sum;
}

static __u64 pmu_interrupts(int cpu)
{
	return count_interrupts("PMI:", cpu) + count_interrupts("-pmu", cpu);
}

static __u64 nmis_heard(int listener)
{
	return read_totals(listener).kind[PERF_NMI_OVERHEAD].count;
}

/* Arm's count includes spurious interrupts, and Intel's each pass of its handler's loop. */
static void expect_heard(struct __test_metadata *_metadata, int listener, __u64 interrupts)
{
	EXPECT_GT(interrupts, 0);
	EXPECT_BETWEEN(interrupts - interrupts / 10, nmis_heard(listener), interrupts);
}

static void check_against_interrupts(struct __test_metadata *_metadata, bool throttling)
{
	int listener = open_listener(ANY, home_cpu);
	struct load load = { 0 };
	__u64 interrupts;

	set_throttling(throttling);
	interrupts = pmu_interrupts(home_cpu);
	load_nmi.start(&load);
	step_until(&load_nmi, &load, 50);
	disable(load.fd);
	interrupts = pmu_interrupts(home_cpu) - interrupts;
	set_throttling(false);

	expect_heard(_metadata, listener, interrupts);
}

TEST(nmi_matches_proc_interrupts)
{
	REQUIRE_PMU();
	check_against_interrupts(_metadata, true);
}

TEST(nmi_is_timed_with_throttling_off)
{
	REQUIRE_PMU();
	check_against_interrupts(_metadata, false);
}

TEST(each_cpu_hears_its_own_interrupts)
{
	int cpus[] = { home_cpu, other_cpu }, listeners[2];
	struct load load = { 0 };
	__u64 before[2];

	REQUIRE_PMU();
	REQUIRE_TWO_CPUS();
	for (int i = 0; i < 2; i++) {
		listeners[i] = open_listener(ANY, cpus[i]);
		before[i] = pmu_interrupts(cpus[i]);
	}
	load_nmi.start(&load);
	step_until(&load_nmi, &load, 30);
	pin(other_cpu);
	step_until(&load_nmi, &load, operations(&load_nmi, &load) + 90);
	disable(load.fd);

	for (int i = 0; i < 2; i++)
		expect_heard(_metadata, listeners[i], pmu_interrupts(cpus[i]) - before[i]);
}

#ifdef __x86_64__

/* Counters that start together with one period also overflow together. */
TEST(an_nmi_that_serves_two_counters_counts_once)
{
	struct perf_event_attr attr = cycles_attr(2000000);
	__u64 before = pmu_interrupts(home_cpu), deadline = now() + PATIENCE;
	int listener = open_listener(ANY, home_cpu), second;
	struct load load = { 0 };

	REQUIRE_PMU();
	attr.disabled = 1;
	load.fd = open_event(attr, SELF, ANY);
	load.ring = ring_map(load.fd, 64);
	attr.disabled = 0;
	second = try_open(attr, SELF, ANY, load.fd, 0);
	ASSERT_EQ(0, ioctl(second, PERF_EVENT_IOC_SET_OUTPUT, load.fd));

	enable(load.fd);
	while (count_records(&load) < pmu_interrupts(home_cpu) - before + 30) {
		ASSERT_LT(now(), deadline);
		spin(10 * MS);
	}
	disable(load.fd);
	expect_heard(_metadata, listener, pmu_interrupts(home_cpu) - before);
}

/*
 * x86 has one NMI for every source, so perf's handler also runs for NMIs that
 * are not the PMU's. SysRq-l sends such NMIs, to ask the other CPUs for a
 * backtrace.
 */
#define SYSRQ_TRIGGER "/proc/sysrq-trigger"
#define OTHER_NMIS 10

FIXTURE(other_nmis)
{
	int listener;
	__u64 pmu_interrupts;
};

FIXTURE_SETUP(other_nmis)
{
	REQUIRE_PMU();
	REQUIRE_TWO_CPUS();
	REQUIRE(!access(SYSRQ_TRIGGER, W_OK), "no " SYSRQ_TRIGGER);
	watch_marks();
	self->pmu_interrupts = pmu_interrupts(home_cpu);
	self->listener = open_listener(ANY, home_cpu);
}

FIXTURE_TEARDOWN(other_nmis)
{
}

static long long count_other_nmis(void)
{
	return count_interrupts("NMI:", home_cpu) - pmu_interrupts(home_cpu);
}

/* One NMI can serve both a backtrace and an overflow, and is then rightly the PMU's. */
static void send_other_nmis(void)
{
	long long enough = count_other_nmis() + OTHER_NMIS;
	int trigger = open(SYSRQ_TRIGGER, O_WRONLY);
	__u64 deadline = now() + PATIENCE;

	must(trigger >= 0);
	pin(other_cpu);
	while (count_other_nmis() < enough) {
		must(now() < deadline);
		nap(5 * MS);
		must(write(trigger, "l", 1) == 1);
	}
}

/* Makes marks for the NMIs to land in until all have come, and returns how many it made. */
static __u64 mark_under_other_nmis(void)
{
	siginfo_t ended = { 0 };
	pid_t sender = fork();
	__u64 made = 0;

	must(sender >= 0);
	if (!sender) {
		send_other_nmis();
		_exit(0);
	}
	while (!ended.si_pid) {
		mark(100);
		made += 100;
		must(!waitid(P_PID, sender, &ended, WEXITED | WNOHANG | WNOWAIT));
	}
	reap(sender);
	return made;
}

static void check_other_nmis(struct __test_metadata *_metadata, FIXTURE_DATA(other_nmis) * self,
			     __u64 period)
{
	struct load load = { 0 };
	struct totals heard;
	__u64 marks;

	start_with_ring(&load, cycles_attr(period));
	marks = mark_under_other_nmis();
	disable(load.fd);
	disable(self->listener);

	heard = read_totals(self->listener);
	EXPECT_EQ(period != 0, count_records(&load) != 0);
	EXPECT_BETWEEN(count_records(&load), heard.kind[PERF_NMI_OVERHEAD].count,
		       pmu_interrupts(home_cpu) - self->pmu_interrupts);
	EXPECT_EQ(heard.kind[PERF_NMI_OVERHEAD].count != 0,
		  heard.kind[PERF_NMI_OVERHEAD].time != 0);
	EXPECT_EQ(marks, heard.MARKS.count);
	EXPECT_EQ(outermost_count(&heard), histogram_count(&heard));
}

/* perf's handler looks at the counters only while some event has one. */
TEST_F(other_nmis, are_not_billed_beside_a_counter)
{
	/* An earlier test's overflow must not make the driver claim them: see below. */
	nap(150 * MS);
	check_other_nmis(_metadata, self, 0);
}

/*
 * For 100 ms after an overflow, AMD's driver claims every NMI, in case it is a
 * late one of its own. It counts as PMIs only those that found an overflow.
 */
TEST_F(other_nmis, are_not_billed_between_samples)
{
	check_other_nmis(_metadata, self, 10000000);
}

#endif
