// SPDX-License-Identifier: GPL-2.0
/* The PMU's interrupts, against the kernel's own count of them. */
#include "lib/workload.h"
#include "overhead.h"

/* The sum of the PMU's lines in /proc/interrupts, on all CPUs. */
static __u64 pmu_interrupts(void)
{
	FILE *file = fopen("/proc/interrupts", "r");
	char *line = NULL;
	size_t size = 0;
	__u64 sum = 0;

	must(file);
	while (getline(&line, &size, file) > 0) {
		char *field = strchr(line, ':');

		if (!field || !(strstr(line, "PMI:") || strstr(line, "-pmu")))
			continue;
		for (field++; isdigit(field[strspn(field, " ")]);)
			sum += strtoull(field, &field, 10);
	}
	free(line);
	fclose(file);
	return sum;
}

static void check_against_interrupts(struct __test_metadata *_metadata, bool throttling)
{
	int listener = open_listener(ANY, home_cpu);
	struct load load = { 0 };
	__u64 interrupts, heard;

	set_throttling(throttling);
	interrupts = pmu_interrupts();
	load_nmi.start(&load);
	step_until(&load_nmi, &load, 50);
	disable(load.fd);
	heard = read_totals(listener).kind[PERF_NMI_OVERHEAD].count;
	interrupts = pmu_interrupts() - interrupts;
	set_throttling(false);

	EXPECT_BETWEEN(interrupts - interrupts / 10, heard, interrupts);
	EXPECT_GT(heard, 0);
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
