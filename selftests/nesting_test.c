// SPDX-License-Identifier: GPL-2.0
/* Time is counted once: work inside other work, and the histogram of whole operations. */
#include "lib/workload.h"
#include "overhead.h"

static int bucket_of(__u64 ns)
{
	int bucket = ns ? 63 - __builtin_clzll(ns) : 0;

	return bucket < PERF_OVERHEAD_BUCKETS ? bucket : PERF_OVERHEAD_BUCKETS - 1;
}

/*
 * An operation's bucket holds its whole time. Were the unwinding also left in
 * the tracepoint's time, the two would often add up to the next bucket.
 */
TEST(kinds_add_up_to_the_whole_operation)
{
	int listener = open_listener(SELF, ANY), checked = 0;
	__u64 deadline = now() + PATIENCE;
	struct load load = { 0 };

	load_callchain_and_stack.start(&load);
	while (checked < 200) {
		struct totals before = read_totals(listener), heard;

		ASSERT_LT(now(), deadline);
		load_callchain_and_stack.step(&load);
		heard = totals_since(listener, &before);
		if (kinds_heard(&heard) != (KIND(TRACEPOINT) | KIND(UNWIND)))
			continue;
		ASSERT_EQ(0, heard.MARKS.nested);
		ASSERT_EQ(2, heard.kind[PERF_UNWIND_OVERHEAD].nested);
		ASSERT_EQ(1, histogram_count(&heard));
		ASSERT_EQ(1, heard.bucket[bucket_of(total_time(&heard))]);
		checked++;
	}
}

TEST(histogram_holds_each_outermost_operation)
{
	const struct workload *mixture[] = {
		&load_sched,	 &load_switch_record, &load_cpu_clock,
		&load_callchain, &load_inherit,	      &load_page_fault
	};
	struct load loads[ARRAY_SIZE(mixture)] = { 0 };
	int listeners[2];

	for (size_t i = 0; i < ARRAY_SIZE(mixture); i++)
		mixture[i]->start(&loads[i]);
	listeners[0] = open_listener(SELF, ANY);
	listeners[1] = open_listener(ANY, home_cpu);
	for (size_t i = 0; i < 10 * ARRAY_SIZE(mixture); i++)
		mixture[i % ARRAY_SIZE(mixture)]->step(&loads[i % ARRAY_SIZE(mixture)]);

	for (size_t i = 0; i < ARRAY_SIZE(listeners); i++) {
		struct totals heard;

		disable(listeners[i]);
		heard = read_totals(listeners[i]);
		EXPECT_GT(outermost_count(&heard), 0);
		EXPECT_EQ(outermost_count(&heard), histogram_count(&heard));
		EXPECT_LE(total_time(&heard), AT_MOST(heard.head.time_enabled));
	}
}

/* clang-format off */
FIXTURE(nmi_inside) {};
/* clang-format on */

FIXTURE_VARIANT(nmi_inside)
{
	const struct workload *workload;
};

#define HOST(name)                            \
	FIXTURE_VARIANT_ADD(nmi_inside, name) \
	{                                     \
		&load_##name                  \
	}

HOST(mux);
HOST(mmap);
HOST(cpu_clock);
HOST(callchain_and_stack);
HOST(sched);
HOST(inherit);
HOST(tick);
HOST(wakeup);
HOST(read);
HOST(page_fault);
HOST(tracepoint);
HOST(uprobe);
/* On arm64 these two run in a debug exception, which masks NMIs too. */
#ifndef __aarch64__
HOST(kprobe);
HOST(breakpoint);
#endif

FIXTURE_SETUP(nmi_inside)
{
	REQUIRE_PMU();
}

FIXTURE_TEARDOWN(nmi_inside)
{
}

/* Looks for a stretch in which an NMI was nested, and nothing else could have held it. */
TEST_F(nmi_inside, is_taken_out)
{
	const struct workload *workload = variant->workload;
	unsigned int hosts = 1U << workload->kind | (workload->also & KIND(TRACEPOINT));
	struct perf_event_attr sampler = cycles_attr(200003);
	__u64 start = now();
	struct load load = { 0 };
	struct totals heard;
	int listener, nmi;

	sampler.pinned = 1;
	nmi = open_event(sampler, ANY, home_cpu);
	listener = open_listener(ANY, home_cpu);
	workload->start(&load);
	/* Neither a fork nor a kernel thread can be waited for without switching. */
	if (workload->kind == PERF_INHERIT_OVERHEAD || (workload->cpu_only && is_realtime()))
		hosts |= KIND(SCHED);
	do {
		struct totals before = read_totals(listener);

		ASSERT_LT(now(), start + PATIENCE);
		for (int i = 0; i < 8; i++)
			workload->step(&load);
		heard = totals_since(listener, &before);
	} while (!heard.kind[PERF_NMI_OVERHEAD].nested ||
		 (kinds_heard(&heard) & ~KIND(NMI) & ~hosts));

	disable(nmi);
	disable(listener);
	heard = read_totals(listener);
	EXPECT_EQ(outermost_count(&heard), histogram_count(&heard));
	EXPECT_LE(total_time(&heard), AT_MOST(now() - start));
}
