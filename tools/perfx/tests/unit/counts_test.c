// SPDX-License-Identifier: GPL-2.0
#include <string.h>

#include "analysis/counts.h"
#include "events/parse.h"
#include "tests/unit/test.h"

static struct count_table *count_table_of(const char *text, bool no_scale)
{
	g_autoptr(GPtrArray) events = events_new();

	assert_true(
		events_parse(events, text, &(struct event_sources){ "/nonexistent", NULL }, NULL));
	return count_table_new(events, SPLIT_NONE, no_scale);
}

static void add(struct count_table *counts, unsigned int index, uint64_t value, uint64_t enabled,
		uint64_t running)
{
	count_table_add(counts, index, &(struct aggr_id){ 0 },
			&(struct reading){ value, enabled, running, false, true });
}

static void end_run(struct count_table *counts)
{
	count_table_end_run(counts, &(struct run_times){ 1000, NAN, NAN });
}

static const struct count_row *finished(struct count_table *counts)
{
	end_run(counts);
	count_table_finish(counts);
	return count_table_row(counts, 0, 0);
}

TEST(each_counter_is_scaled_by_its_own_share)
{
	g_autoptr(count_table_t) counts = count_table_of("cycles", false);
	const struct count_row *row;

	add(counts, 0, 100, 1000, 250);
	add(counts, 0, 10, 1000, 1000);
	row = finished(counts);
	assert_near(row->counts.mean, 410);
	assert_near(row->raw, 110);
	assert_near(row->running_percent, 62.5);
	assert_true(row->scaled);
}

TEST(a_counter_without_a_turn_is_not_taken_for_zero)
{
	g_autoptr(count_table_t) counts = count_table_of("cycles,instructions", false);

	add(counts, 0, 100, 1000, 1000);
	add(counts, 0, 0, 1000, 0);
	add(counts, 1, 0, 1000, 0);
	assert_near(finished(counts)->counts.mean, 200);
	assert_int_equal(count_table_row(counts, 1, 0)->status, COUNT_NOT_COUNTED);
	assert_true(isnan(count_table_row(counts, 1, 0)->counts.mean));
	assert_non_null(strstr(count_table_row(counts, 1, 0)->reason, "another program"));
	assert_null(count_table_row(counts, 1, 0)->metric_unit);
}

TEST(some_counts_are_left_as_read)
{
	g_autoptr(count_table_t) unscaled = count_table_of("cycles", true);
	g_autoptr(count_table_t) confined = count_table_of("cycles", false);

	add(unscaled, 0, 100, 1000, 250);
	count_table_add(confined, 0, &(struct aggr_id){ 0 },
			&(struct reading){ 100, 1000, 250, .confined = true });
	assert_near(finished(unscaled)->counts.mean, 100);
	assert_near(finished(confined)->counts.mean, 100);
}

TEST(a_run_that_was_not_counted_stays_out_of_the_mean)
{
	g_autoptr(count_table_t) counts = count_table_of("cycles", false);
	const struct count_row *row;

	add(counts, 0, 100, 1000, 1000);
	end_run(counts);
	add(counts, 0, 0, 1000, 0);
	end_run(counts);
	add(counts, 0, 300, 1000, 1000);
	row = finished(counts);
	assert_true(counts->runs == 3 && row->counts.count == 2 && row->counts.min == 100);
	assert_near(row->counts.mean, 200);
}

TEST(metrics_pair_like_with_like)
{
	static const struct {
		uint64_t count;
		double metric;
		const char *unit;
	} rows[] = {
		{ 500, 0.5, "CPUs utilized" },	 { 1000, 2, "GHz" },
		{ 1500, 1.5, "insn per cycle" }, { 100, 200, "M/sec" },
		{ 200, 400, "M/sec" },		 { 10, 5, "of all branches" },
	};
	g_autoptr(count_table_t) counts = count_table_of(
		"task-clock,cycles,instructions,instructions:k,branches,branch-misses", false);

	for (unsigned int i = 0; i < G_N_ELEMENTS(rows); i++)
		add(counts, i, rows[i].count, 500, 500);
	finished(counts);
	for (unsigned int i = 0; i < G_N_ELEMENTS(rows); i++) {
		assert_near(count_table_row(counts, i, 0)->metric, rows[i].metric);
		assert_string_equal(count_table_row(counts, i, 0)->metric_unit, rows[i].unit);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(each_counter_is_scaled_by_its_own_share),
		cmocka_unit_test(a_counter_without_a_turn_is_not_taken_for_zero),
		cmocka_unit_test(some_counts_are_left_as_read),
		cmocka_unit_test(a_run_that_was_not_counted_stays_out_of_the_mean),
		cmocka_unit_test(metrics_pair_like_with_like),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
