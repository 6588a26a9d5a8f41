// SPDX-License-Identifier: GPL-2.0
/* Work that interrupts a task, and unwinding. */
#include "workload.h"

static void compute(struct load *load __attribute__((unused)))
{
	spin(MS / 4);
}

static void start_nmi(struct load *load)
{
	start_with_ring(load, cycles_attr(1000000));
}

/* On x86 one interrupt may find a second overflow. */
const struct workload load_nmi = {
	.kind = PERF_NMI_OVERHEAD,
	.needs_pmu = true,
	.slack_percent = 5,
	.start = start_nmi,
	.step = compute,
	.count = count_records,
};

static void start_mux(struct load *load)
{
	for (int i = 0; i < CROWD; i++)
		load->fd = open_event(cycles_attr(0), SELF, ANY);
}

static __u64 count_rotations(struct load *load)
{
	return count_calls(load, "perf_mux_hrtimer_handler");
}

/* A narrow counter interrupts when it wraps, even if it only counts. */
const struct workload load_mux = {
	.kind = PERF_MUX_OVERHEAD,
	.also = KIND(KPROBE) | KIND(NMI),
	.needs_pmu = true,
	.start = start_mux,
	.step = compute,
	.count = count_rotations,
};

static void start_clock(struct load *load, __u64 clock)
{
	struct perf_event_attr attr = software_attr(clock);

	attr.sample_period = MS;
	start_with_ring(load, attr);
}

static void start_cpu_clock(struct load *load)
{
	start_clock(load, PERF_COUNT_SW_CPU_CLOCK);
}

static void start_task_clock(struct load *load)
{
	start_clock(load, PERF_COUNT_SW_TASK_CLOCK);
}

const struct workload load_cpu_clock = {
	.kind = PERF_TIMER_OVERHEAD,
	.start = start_cpu_clock,
	.step = compute,
	.count = count_records,
};

const struct workload load_task_clock = {
	.kind = PERF_TIMER_OVERHEAD,
	.start = start_task_clock,
	.step = compute,
	.count = count_records,
};

/* An event that never fires still has its period looked at on each tick. */
static void start_tick(struct load *load)
{
	struct perf_event_attr attr = software_attr(PERF_COUNT_SW_EMULATION_FAULTS);

	attr.freq = 1;
	attr.sample_freq = 100;
	load->fd = open_event(attr, SELF, ANY);
}

static __u64 count_ticks(struct load *load)
{
	return count_calls(load, "perf_event_task_tick");
}

const struct workload load_tick = {
	.kind = PERF_TICK_OVERHEAD,
	.also = KIND(KPROBE),
	.start = start_tick,
	.step = compute,
	.count = count_ticks,
};

static void start_unwinding(struct load *load, __u64 sample_type)
{
	struct perf_event_attr attr = mark_attr();

	attr.sample_period = 1;
	attr.sample_type = sample_type;
	attr.sample_stack_user = sample_type & PERF_SAMPLE_STACK_USER ? 2048 : 0;
	start_with_ring(load, attr);
}

static void start_callchain(struct load *load)
{
	start_unwinding(load, PERF_SAMPLE_CALLCHAIN);
}

static void start_user_stack(struct load *load)
{
	start_unwinding(load, PERF_SAMPLE_STACK_USER);
}

static void start_callchain_and_stack(struct load *load)
{
	start_unwinding(load, PERF_SAMPLE_CALLCHAIN | PERF_SAMPLE_STACK_USER);
}

static void take_sample(struct load *load)
{
	mark(1);
	count_records(load);
}

static __u64 count_records_twice(struct load *load)
{
	return 2 * count_records(load);
}

const struct workload load_callchain = {
	.kind = PERF_UNWIND_OVERHEAD,
	.also = KIND(TRACEPOINT) | KIND(DEFERRED),
	.start = start_callchain,
	.step = take_sample,
};

const struct workload load_user_stack = {
	.kind = PERF_UNWIND_OVERHEAD,
	.also = KIND(TRACEPOINT) | KIND(DEFERRED),
	.start = start_user_stack,
	.step = take_sample,
};

const struct workload load_callchain_and_stack = {
	.kind = PERF_UNWIND_OVERHEAD,
	.also = KIND(TRACEPOINT) | KIND(DEFERRED),
	.start = start_callchain_and_stack,
	.step = take_sample,
	.count = count_records_twice,
};
