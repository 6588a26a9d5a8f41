// SPDX-License-Identifier: GPL-2.0
#include "analysis/sample_log.h"

#include "test.h"

#define LIMIT 20000
#define SAMPLES 400000
#define CPUS 4

/* The CPUs take turns, so a log that kept every other sample would lose half of them. */
TEST(a_full_log_keeps_a_fair_part_and_all_of_a_rare_event)
{
	struct sample_log *log = sample_log_new(LIMIT);
	double estimates[CPUS][2] = { 0 };
	const struct event_log *common;

	for (uint64_t i = 0; i < SAMPLES; i++) {
		sample_log_add(log, 1, (struct logged_sample){ .time = i, .cpu = i % CPUS });
		if (i % 1000 == 0)
			sample_log_add(log, 0, (struct logged_sample){ .time = i });
		assert_true(log->count <= LIMIT);
	}
	assert_int_equal(sample_log_event(log, 0)->samples->len, SAMPLES / 1000);
	common = sample_log_event(log, 1);
	assert_int_equal(common->halvings, 5);
	for (guint i = 0; i < common->samples->len; i++) {
		const struct logged_sample *sample =
			&g_array_index(common->samples, struct logged_sample, i);

		estimates[sample->cpu][sample->time >= SAMPLES / 2] += 1 << common->halvings;
	}
	for (unsigned int i = 0; i < 2 * CPUS; i++)
		assert_in_range((int)(100 * estimates[i / 2][i % 2] * 2 * CPUS / SAMPLES), 90, 110);
	sample_log_free(log);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_full_log_keeps_a_fair_part_and_all_of_a_rare_event),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
