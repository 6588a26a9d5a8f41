// SPDX-License-Identifier: GPL-2.0
/* A bill that cannot be right says so and passes no gate, and a sound one raises no alarm. */
#include "fake_run.h"

#include <string.h>

#define NMI PERF_NMI_OVERHEAD
#define NR_CPUS 3

/* An NMI of 1 us in each millisecond. */
static struct fake_totals sampled(int cpu, uint64_t ms)
{
	struct fake_totals totals = fake_totals(cpu, ms, ms);

	totals.entries[NMI] = (struct perf_overhead_entry){ .count = ms, .time = ms * 1000 };
	return totals;
}

static void add_from_ring(struct ledger *ledger, struct fake_totals totals)
{
	struct {
		struct fake_totals totals;
		uint64_t sample_id[2];
	} record = { .totals = totals };

	add_note(ledger, CARRIER_OVERHEAD, &record, sizeof(record));
}

static void add_read(struct ledger *ledger, struct fake_totals totals)
{
	add_totals(ledger, &totals);
}

static void add_opening(struct ledger *ledger, struct fake_totals totals)
{
	add_note(ledger, CARRIER_OVERHEAD_BASE, &totals, sizeof(totals));
}

/* A calibrated file whose first event has @nr_ids descriptors. */
static struct ledger *new_file(enum bill_scope scope, size_t nr_ids)
{
	static const struct perf_event_attr attr;
	struct ledger *ledger = fake_run(scope, NULL);

	ledger_add_attr(ledger, &attr, nr_ids);
	ledger_add_attr(ledger, &attr, 100);
	add_calibration(ledger, fake_calibration(100));
	add_usage(ledger, (struct usage_note){ .recorder_ns = 1000 });
	return ledger;
}

/* @topics are separated by spaces. */
static void expect(const struct ledger *ledger, const char *topics, enum gate_verdict verdict)
{
	g_autoptr(bill_t) bill = ledger_bill(ledger);
	g_autoptr(GString) found = g_string_new(NULL);
	g_autofree char *why = NULL;

	for (guint i = 0; i < bill->inconsistencies->len; i++)
		g_string_append_printf(
			found, "%s%s", i ? " " : "",
			g_array_index(bill->inconsistencies, struct bill_inconsistency, i).topic);
	assert_string_equal(found->str, topics);
	assert_int_equal(bill_gate(bill, 1e6, true, &why), verdict);
	assert_int_equal(strstr(why, "cannot be trusted") != NULL, topics[0] != '\0');
	assert_int_equal(bill->lower_bound, strstr(topics, "missing") != NULL);
}

TEST(every_listener_needs_closing_totals)
{
	for (enum bill_scope scope = SCOPE_TASKS; scope <= SCOPE_CGROUPS; scope++) {
		/* Each bit is a CPU that was read at the end. */
		for (unsigned int read = 1; read < 1 << NR_CPUS; read++) {
			g_autoptr(ledger_t) ledger = new_file(scope, NR_CPUS);

			for (int cpu = 0; cpu < NR_CPUS; cpu++) {
				if (read >> cpu & 1)
					add_read(ledger, sampled(cpu, 1000));
			}
			/* A recorder that is killed writes no end, and is only incomplete. */
			expect(ledger, "", GATE_UNPROVEN);
			add_end(ledger);
			if (read == (1 << NR_CPUS) - 1)
				expect(ledger, "", GATE_PASSED);
			else
				expect(ledger, "closing_totals_missing", GATE_UNPROVEN);
		}
	}
}

TEST(a_record_from_the_ring_closes_nothing)
{
	g_autoptr(ledger_t) ledger = new_file(SCOPE_CPUS, 1);
	g_autoptr(bill_t) bill = NULL;

	/* CPU 2 came online later, so the file's IDs do not count it. */
	add_from_ring(ledger, sampled(2, 999));
	add_read(ledger, sampled(0, 1000));
	add_end(ledger);
	bill = ledger_bill(ledger);
	expect(ledger, "closing_totals_missing", GATE_UNPROVEN);
	assert_non_null(
		strstr(g_array_index(bill->inconsistencies, struct bill_inconsistency, 0).reason,
		       "on CPU 2,"));
	add_read(ledger, sampled(2, 1000));
	expect(ledger, "", GATE_PASSED);
}

TEST(a_live_run_counts_its_listeners_and_not_their_cpus)
{
	g_autoptr(ledger_t) ledger = new_file(SCOPE_TASKS, 0);
	struct end_note end = { .nr_listeners = 2 };
	struct fake_totals elsewhere = sampled(1, 1000);

	elsewhere.head.id = sampled(0, 0).head.id;
	add_read(ledger, sampled(0, 1000));
	add_read(ledger, elsewhere);
	add_note(ledger, CARRIER_RUN_END, &end, sizeof(end));
	expect(ledger, "closing_totals_missing", GATE_UNPROVEN);
	add_read(ledger, sampled(2, 1000));
	expect(ledger, "", GATE_PASSED);
}

TEST(a_rotated_file_without_opening_totals_does_not_bill_earlier_files)
{
	g_autoptr(ledger_t) ledger = new_file(SCOPE_TASKS, 2);
	struct bill_cost cost;

	add_opening(ledger, sampled(0, 600));
	add_from_ring(ledger, sampled(1, 700));
	expect(ledger, "opening_totals_missing", GATE_UNPROVEN);
	add_read(ledger, sampled(0, 1000));
	add_read(ledger, sampled(1, 1000));
	add_end(ledger);
	expect(ledger, "opening_totals_missing", GATE_UNPROVEN);
	ledger_cost(ledger, -1, &cost);
	assert_near(cost.kinds[NMI].count, 400 + 300);
}

TEST(a_cpu_that_came_online_in_a_rotated_file_needs_no_opening_totals)
{
	g_autoptr(ledger_t) ledger = new_file(SCOPE_CPUS, 2);
	struct bill_cost cost;

	add_opening(ledger, sampled(0, 600));
	add_opening(ledger, sampled(1, 600));
	for (int cpu = 0; cpu < NR_CPUS; cpu++)
		add_read(ledger, sampled(cpu, 1000));
	add_end(ledger);
	expect(ledger, "", GATE_PASSED);
	ledger_cost(ledger, -1, &cost);
	assert_near(cost.kinds[NMI].count, 400 + 400 + 1000);
}

TEST(totals_never_go_down_but_a_read_may_race_with_the_ring)
{
	g_autoptr(ledger_t) ledger = new_file(SCOPE_CPUS, 1);
	struct fake_totals totals = sampled(0, 500);

	add_from_ring(ledger, totals);
	totals.head.time++;
	totals.entries[NMI].count--;
	add_read(ledger, totals);
	add_from_ring(ledger, sampled(0, 400));
	add_end(ledger);
	expect(ledger, "", GATE_PASSED);
	add_from_ring(ledger, totals);
	expect(ledger, "totals_went_backwards", GATE_UNPROVEN);
}

/* One second on each of two CPUs, with @entry on the second. */
static void expect_of_entry(enum bill_scope scope, struct perf_overhead_entry entry,
			    const char *topics)
{
	g_autoptr(ledger_t) ledger = new_file(scope, 2);
	struct fake_totals totals = sampled(1, 1000);

	totals.entries[NMI] = entry;
	add_read(ledger, sampled(0, 1000));
	add_read(ledger, totals);
	add_end(ledger);
	expect(ledger, topics, topics[0] ? GATE_UNPROVEN : GATE_PASSED);
}

TEST(no_part_exceeds_its_whole)
{
	struct perf_overhead_entry entry = { .count = 10, .time = 990 * NS_PER_MS };

	expect_of_entry(SCOPE_CPUS, entry, "");
	entry.time = 1100 * NS_PER_MS;
	expect_of_entry(SCOPE_CPUS, entry, "share_over_100");
	/* For tasks that is a slowdown of 122%, which is possible. */
	expect_of_entry(SCOPE_TASKS, entry, "");
	entry.time = 2100 * NS_PER_MS;
	expect_of_entry(SCOPE_TASKS, entry, "share_over_100");
	expect_of_entry(SCOPE_CGROUPS, entry, "share_over_100");
	/* The estimate alone is too much. */
	expect_of_entry(SCOPE_CPUS, (struct perf_overhead_entry){ .count = 11000000 },
			"share_over_100");
	expect_of_entry(SCOPE_CPUS, (struct perf_overhead_entry){ .count = 10, .nested = 2000 },
			"part_exceeds_whole");
	expect_of_entry(SCOPE_CPUS, (struct perf_overhead_entry){ .foreign = 5 * NS_PER_MS },
			"part_exceeds_whole");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(every_listener_needs_closing_totals),
		cmocka_unit_test(a_record_from_the_ring_closes_nothing),
		cmocka_unit_test(a_live_run_counts_its_listeners_and_not_their_cpus),
		cmocka_unit_test(a_rotated_file_without_opening_totals_does_not_bill_earlier_files),
		cmocka_unit_test(a_cpu_that_came_online_in_a_rotated_file_needs_no_opening_totals),
		cmocka_unit_test(totals_never_go_down_but_a_read_may_race_with_the_ring),
		cmocka_unit_test(no_part_exceeds_its_whole),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
