// SPDX-License-Identifier: GPL-2.0
/*
 * What "make demo" records. Sampling it provokes the nmi and timer kinds; it
 * maps code as a JIT compiler does (sideband), and asks for more counters than
 * any PMU has (mux).
 */
#include <err.h>
#include <linux/perf_event.h>
#include <stdint.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#define COUNTERS 12
#define CODE_PAGES 2000
#define STEPS 10000000

static volatile uint64_t sink;

static __attribute__((noipa)) void mix_numbers(long steps)
{
	uint64_t state = 1;

	while (steps--) {
		state ^= state << 13;
		state ^= state >> 7;
		state ^= state << 17;
	}
	sink = state;
}

static __attribute__((noipa)) void sum_squares(long steps)
{
	while (steps--)
		sink += steps * steps;
}

static __attribute__((noipa)) void compute(void)
{
	mix_numbers(4L * STEPS);
	sum_squares(STEPS);
}

static __attribute__((noipa)) void map_code(void)
{
	long size = sysconf(_SC_PAGESIZE);

	for (int i = 0; i < CODE_PAGES; i++) {
		void *page =
			mmap(NULL, size, PROT_READ | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

		if (page == MAP_FAILED)
			err(1, "mmap");
		munmap(page, size);
	}
}

static __attribute__((noipa)) void count_own_cycles(void)
{
	struct perf_event_attr attr = {
		.type = PERF_TYPE_HARDWARE,
		.size = sizeof(attr),
		.config = PERF_COUNT_HW_CPU_CYCLES,
		.exclude_kernel = 1,
	};

	for (int i = 0; i < COUNTERS; i++) {
		if (syscall(SYS_perf_event_open, &attr, 0, -1, -1, 0) < 0)
			err(1, "cannot count cycles");
	}
	sum_squares(STEPS);
}

int main(void)
{
	compute();
	map_code();
	count_own_cycles();
	return 0;
}
