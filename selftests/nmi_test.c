// SPDX-License-Identifier: GPL-2.0
/* The PMU's interrupts, against the kernel's own count of them. */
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
