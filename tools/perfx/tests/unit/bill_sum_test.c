// SPDX-License-Identifier: GPL-2.0
#include "ledger/bill_sum.h"

#include "fake_run.h"

#define NMI PERF_NMI_OVERHEAD

/* One second of a run on CPUs, which begins @second seconds after the first. */
struct span {
	uint64_t second;
	double price_ns; /* NAN for no calibration */
	int first_cpu;
	/* For that CPU and the next: how many NMIs it had, and the time of each. */
	uint64_t count[2], each_ns;
	uint64_t lost, running_ms;
};

static void add_cpu(struct ledger *ledger, const struct span *span, int index)
{
	struct fake_totals totals =
		fake_totals(span->first_cpu + index, 1000 * (span->second + 1), 1000);
	struct usage_note usage = { .cpu = span->first_cpu + index,
				    .begin = RUN_BEGIN + span->second * NS_PER_S,
				    .end = RUN_BEGIN + (span->second + 1) * NS_PER_S,
				    .online_ns = NS_PER_S,
				    .busy_ns = NS_PER_S,
				    .samples[SOURCE_PMU] = span->count[index] };
	static const struct perf_event_attr cycles = { .type = PERF_TYPE_HARDWARE };
	struct task_activity sample = { .time = usage.end,
					.cpu = (int)usage.cpu,
					.record_type = PERF_RECORD_SAMPLE,
					.comm = "worker",
					.attr = &cycles,
					.period = 1 };

	totals.entries[NMI] =
		(struct perf_overhead_entry){ .count = span->count[index],
					      .time = span->count[index] * span->each_ns,
					      .max = span->each_ns,
					      .max_at = usage.begin + 7 };
	totals.buckets[g_bit_storage(span->each_ns) - 1] = span->count[index];
	add_totals(ledger, &totals);
	add_note(ledger, CARRIER_USAGE, &usage, sizeof(usage));
	/* A command needs ten samples to be ranked, so only a sum of two spans has this one. */
	for (int i = 0; i < 3; i++)
		ledger_add_activity(ledger, &sample);
	if (index && span->lost)
		ledger_add_lost(ledger, usage.begin + 9, (int)usage.cpu, span->lost);
}

static struct bill *bill_of(struct span span)
{
	g_autoptr(ledger_t) ledger = ledger_new(NULL);
	struct run_note run = fake_run_note(SCOPE_CPUS);

	run.begin += span.second * NS_PER_S;
	add_note(ledger, CARRIER_RUN_FACTS, &run, sizeof(run));
	if (!isnan(span.price_ns))
		add_calibration(ledger, fake_calibration(span.price_ns));
	add_event(ledger, (struct event_note){ .name = "cycles",
					       .flags = EVENT_FREQ,
					       .rate = 4000,
					       .wanted_ns = 1000,
					       .running_ns = span.running_ms });
	add_cpu(ledger, &span, 0);
	add_cpu(ledger, &span, 1);
	add_end(ledger);
	return ledger_bill(ledger);
}

static const struct span early = { 0, 1000, 0, { 3000, 1000 }, 4000, 5, 1000 };
static const struct span late = { 2, 3000, 1, { 4000, 1000 }, 9000, 6, 600 };

static struct bill *sum_of(struct span first, struct span second)
{
	struct bill *sum = bill_of(first);
	g_autoptr(bill_t) next = bill_of(second);

	bill_add(sum, next);
	return sum;
}

static double timeline_ns(const struct bill *bill, size_t track, double from_s, double until_s)
{
	const struct bill_timeline *timeline = &bill->timeline;
	double ns = 0;

	for (size_t i = 0; i < timeline->nr_slots; i++) {
		double middle_s = ((double)i + 0.5) * (double)timeline->slot_ns / NS_PER_S;

		if (middle_s > from_s && middle_s < until_s)
			ns += timeline->tracks[track].series[NMI][i];
	}
	return ns;
}

static void check_early_and_late(const struct bill *sum)
{
	const struct bill_loss *losses = (const struct bill_loss *)sum->trust.losses->data;

	/* 4,000 * 4 us + 5,000 * 9 us; and each recording's own price, 1 us and 3 us. */
	assert_near(sum->cost.measured_ns, 61e6);
	assert_near(sum->cost.estimated_ns, 19e6);
	assert_near(sum->cost.percent, 100 * 80e6 / 4e9);
	assert_false(sum->lower_bound);
	assert_int_equal(sum->nr_cpus, 3);
	assert_int_equal(sum->worst_cpu->cpu, 1);
	assert_near(sum->worst_cpu->cost.percent, 100 * (5e6 + 48e6) / 2e9);

	assert_near(sum->stalls.p50_under_ns, 16384);
	assert_near(sum->stalls.worst_ns, 9000);
	assert_near(sum->stalls.worst_at_ns - 2e9, 7);
	assert_int_equal(sum->trust.losses->len, 2);
	assert_int_equal(losses[1].cpu, 2);
	assert_near(losses[1].first_at_ns - 2e9, 9);
	assert_near(sum->trust.lost_records, 11);
	assert_near(g_array_index(sum->trust.multiplexed, struct bill_multiplexed_event, 0)
			    .running_percent,
		    80);
	assert_near(g_array_index(sum->commands, struct bill_payer, 0).cost_ns, 80e6);
	assert_string_equal(sum->advice[0].change, "-F 1000");
	assert_near(sum->advice[0].predicted_ns, 20e6);

	assert_near(timeline_ns(sum, 1, 0, 1) / 1e6, 4);
	assert_near(timeline_ns(sum, 1, 1, 2), 0);
	assert_near(timeline_ns(sum, 1, 2, 3) / 1e6, 36);
}

TEST(bills_add_up_in_either_order)
{
	g_autoptr(bill_t) forward = sum_of(early, late);
	g_autoptr(bill_t) backward = sum_of(late, early);

	check_early_and_late(forward);
	check_early_and_late(backward);
}

TEST(one_uncalibrated_bill_makes_the_sum_a_lower_bound)
{
	g_autoptr(bill_t) sum =
		sum_of(early, (struct span){ 1, NAN, 0, { 1000, 1000 }, 4000, 0, 1000 });
	g_autofree char *why = NULL;

	assert_near(sum->cost.estimated_ns, 4e6);
	assert_true(sum->lower_bound);
	assert_int_equal(bill_gate(sum, 100, true, &why), GATE_UNPROVEN);
}

TEST(a_long_series_keeps_its_timeline_short_and_whole)
{
	g_autoptr(bill_t) sum = bill_of(early);
	struct span span = early;

	for (span.second = 1; span.second < 200; span.second++) {
		g_autoptr(bill_t) next = bill_of(span);

		bill_add(sum, next);
	}
	assert_in_range(sum->timeline.nr_slots, BILL_MAX_SLOTS / 2, BILL_MAX_SLOTS);
	assert_near(timeline_ns(sum, 0, 0, 201) / 200 / 12e6, 1);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(bills_add_up_in_either_order),
		cmocka_unit_test(one_uncalibrated_bill_makes_the_sum_a_lower_bound),
		cmocka_unit_test(a_long_series_keeps_its_timeline_short_and_whole),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
