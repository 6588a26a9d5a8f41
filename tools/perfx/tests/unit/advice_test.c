// SPDX-License-Identifier: GPL-2.0
/* The choice and wording of advice. Its predictions meet the truth in make bench-advice. */
#include "render/bill.h"

#include "fake_run.h"

#include <string.h>

#define MS 1e6

static void add_cost(struct fake_totals *totals, unsigned int kind, uint64_t count, uint64_t ms)
{
	totals->entries[kind] =
		(struct perf_overhead_entry){ .count = count, .time = ms * NS_PER_MS };
}

/* 4,000 samples, each with a full stack copy of 8 KiB that is ten frames deep. */
static struct bill *stack_copies(uint64_t run_ms)
{
	g_autoptr(ledger_t) ledger = fake_run(SCOPE_TASKS, NULL);
	struct fake_totals totals = fake_totals(0, run_ms, run_ms);

	add_calibration(ledger, fake_calibration(0));
	add_event(ledger, (struct event_note){ .flags = EVENT_FREQ, .rate = 4000 });
	add_cost(&totals, PERF_NMI_OVERHEAD, 4000, 14);
	add_cost(&totals, PERF_UNWIND_OVERHEAD, 4000, 6);
	add_totals(ledger, &totals);
	add_usage(ledger, (struct usage_note){
				  .records = 4000,
				  .samples[SOURCE_PMU] = 4000,
				  .bytes = UINT64_C(4000) * 8192,
				  .stacks = 4000,
				  .stack_bytes = UINT64_C(4000) * 8192,
				  .stack_room_bytes = UINT64_C(4000) * 8192,
				  .stack_frames = 40000,
			  });
	return ledger_bill(ledger);
}

TEST(the_largest_saving_comes_first)
{
	g_autoptr(bill_t) bill = stack_copies(1020);
	g_autofree char *text = bill_advice_text(&bill->advice[0]);

	assert_int_equal(bill->nr_advice, 3);
	assert_string_equal(text, "Sample less often: -F 1000 would cost about 0.50% (5.00 ms).");
	assert_string_equal(bill->advice[1].change, "--call-graph fp");
	assert_near(bill->advice[1].predicted_ns, 20 * MS - 4000 * (500 + 8 * 100 - 300 - 10 * 20));
	assert_string_equal(bill->advice[2].change, "--call-graph dwarf,2048");
	assert_near(bill->advice[2].predicted_ns, 20 * MS - 4000 * 6 * 100);
}

TEST(a_cheap_run_gets_no_advice_and_a_costly_one_a_warning)
{
	g_autoptr(bill_t) cheap = stack_copies(4030);
	g_autoptr(bill_t) dearer = stack_copies(4010);
	g_autoptr(bill_t) tolerable = stack_copies(421);
	g_autoptr(bill_t) costly = stack_copies(419);
	g_auto(GStrv) none = bill_warnings(tolerable);
	g_auto(GStrv) warnings = bill_warnings(costly);

	assert_int_equal(cheap->nr_advice, 0);
	assert_int_equal(dearer->nr_advice, 3);
	assert_null(none[0]);
	assert_non_null(strstr(warnings[0], "5.01%"));
}

/* Three events that take turns on two counters. */
static struct bill *multiplexed(const char *first_name, uint64_t foreign_ms)
{
	g_autoptr(ledger_t) ledger = ledger_new(NULL);
	struct run_note run = { .scope = SCOPE_TASKS, .begin = RUN_BEGIN };
	struct fake_totals totals = fake_totals(0, 1000, 1000);

	add_note(ledger, CARRIER_RUN_FACTS, &run, sizeof(run));
	for (uint64_t i = 0; i < 3; i++) {
		struct event_note event = {
			.index = i,
			.mux_interval_ms = 4,
			.wanted_ns = 300,
			.running_ns = 199,
			.pmu = "cpu",
		};

		g_strlcpy(event.name, i ? "cycles" : first_name, sizeof(event.name));
		add_event(ledger, event);
	}
	add_cost(&totals, PERF_MUX_OVERHEAD, 250, 10);
	add_cost(&totals, PERF_SCHED_OVERHEAD, 1000, 30);
	totals.entries[PERF_SCHED_OVERHEAD].foreign = foreign_ms * NS_PER_MS;
	add_totals(ledger, &totals);
	return ledger_bill(ledger);
}

TEST(counting_has_advice_of_its_own)
{
	g_autoptr(bill_t) bill = multiplexed("branches", 0);

	assert_string_equal(bill->advice[0].change, "-a");
	assert_near(bill->advice[0].predicted_ns, 10 * MS);
	assert_string_equal(bill->advice[1].change, "-e branches,cycles");
	assert_string_equal(
		bill->advice[2].change,
		"echo 40 > /sys/bus/event_source/devices/cpu/perf_event_mux_interval_ms");
	assert_near(bill->advice[2].predicted_ns, 31 * MS);
}

TEST(no_flag_lowers_another_profilers_cost)
{
	g_autoptr(bill_t) bill = multiplexed("branches", 30);

	assert_int_equal(bill->nr_advice, 2);
	assert_string_equal(bill->advice[0].topic, "events");
}

TEST(a_name_stays_one_word_of_a_command)
{
	g_autoptr(bill_t) bill = multiplexed("a b;$(c)", 0);

	assert_string_equal(bill->advice[1].change, "-e 'a b;$(c),cycles'");
}

static struct bill *sampled_tasks(uint64_t sched_ms, uint64_t inherit_ms)
{
	g_autoptr(ledger_t) ledger = fake_run(SCOPE_TASKS, NULL);
	struct fake_totals totals = fake_totals(2, 1000, 1000);

	add_cost(&totals, PERF_SCHED_OVERHEAD, 1000, sched_ms);
	add_cost(&totals, PERF_INHERIT_OVERHEAD, 100, inherit_ms);
	add_totals(ledger, &totals);
	return ledger_bill(ledger);
}

TEST(advice_to_sample_cpus_names_the_larger_cost)
{
	g_autoptr(bill_t) switching = sampled_tasks(30, 1);
	g_autoptr(bill_t) forking = sampled_tasks(1, 30);

	assert_string_equal(switching->advice[0].change, "-C 2");
	assert_non_null(strstr(switching->advice[0].reason, "context switch"));
	assert_non_null(strstr(forking->advice[0].reason, "fork"));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(the_largest_saving_comes_first),
		cmocka_unit_test(a_cheap_run_gets_no_advice_and_a_costly_one_a_warning),
		cmocka_unit_test(counting_has_advice_of_its_own),
		cmocka_unit_test(no_flag_lowers_another_profilers_cost),
		cmocka_unit_test(a_name_stays_one_word_of_a_command),
		cmocka_unit_test(advice_to_sample_cpus_names_the_larger_cost),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
