// SPDX-License-Identifier: GPL-2.0
/* Runs the controller against a simulated workload, a millisecond at a time. */
#include "record/budget.h"

#include <glib.h>
#include <math.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>

#include <cmocka.h>

#define RUN_MS 6000
#define MS 1e6
#define ASKED_PER_MS 20.0
#define SHARE 0.01

struct scenario {
	/* One sample's cost before and after @change_ms. */
	double before_ns, after_ns;
	int change_ms;
	/* The share that no rate changes. */
	double fixed;
	/* Each sample's cost varies by up to this fraction. */
	double noise;
};

struct outcome {
	/* Over any second after the first, as multiples of the budget. */
	double least, most;
	double last_scale;
};

static struct outcome simulate(struct scenario scenario)
{
	g_autoptr(GRand) random = g_rand_new_with_seed(scenario.change_ms);
	g_autofree double *spent = g_new0(double, RUN_MS + 1);
	int step_ms = (int)((double)budget_step_ns(SHARE) / MS);
	struct outcome outcome = { .least = INFINITY, .last_scale = 1 };
	struct budget budget = { .share = SHARE };
	struct budget_reading totals = { 0 };
	double due = 0;

	for (int ms = 1; ms <= RUN_MS; ms++) {
		double each_ns = ms < scenario.change_ms ? scenario.before_ns : scenario.after_ns;

		due += ASKED_PER_MS * outcome.last_scale;
		while (totals.samples + 1 <= due) {
			totals.samples++;
			totals.sampling_ns +=
				each_ns * (1 + scenario.noise * g_rand_double_range(random, -1, 1));
		}
		totals.denominator_ns = ms * MS;
		totals.cost_ns = spent[ms] = totals.sampling_ns + scenario.fixed * ms * MS;
		if (ms % step_ms == 0)
			outcome.last_scale = budget_step(&budget, &totals, outcome.last_scale);
		if (ms >= 2000) {
			double second = (spent[ms] - spent[ms - 1000]) / (1000 * MS * SHARE);

			outcome.least = fmin(outcome.least, second);
			outcome.most = fmax(outcome.most, second);
		}
	}
	return outcome;
}

static void assert_holds(struct scenario scenario)
{
	/* The change may fall anywhere in a step. */
	for (scenario.change_ms = 3000; scenario.change_ms < 3100; scenario.change_ms += 3) {
		struct outcome outcome = simulate(scenario);

		if (outcome.most > 1.1 || outcome.least < 0.6)
			fail_msg("a change at %d ms gives %.2f to %.2f times the budget",
				 scenario.change_ms, outcome.least, outcome.most);
	}
}

static void holds_when_samples_get_ten_times_dearer(void **state G_GNUC_UNUSED)
{
	assert_holds((struct scenario){ .before_ns = 2000, .after_ns = 20000, .fixed = 0.001 });
}

static void holds_when_samples_get_ten_times_cheaper(void **state G_GNUC_UNUSED)
{
	assert_holds((struct scenario){ .before_ns = 20000, .after_ns = 2000, .fixed = 0.001 });
}

static void holds_with_few_and_uneven_samples(void **state G_GNUC_UNUSED)
{
	assert_holds((struct scenario){ .before_ns = 30000, .after_ns = 90000, .noise = 0.8 });
}

static void leaves_room_for_what_the_rate_cannot_change(void **state G_GNUC_UNUSED)
{
	assert_holds((struct scenario){ .before_ns = 2000, .after_ns = 6000, .fixed = 0.006 });
}

static void never_goes_above_the_asked_rate(void **state G_GNUC_UNUSED)
{
	struct scenario cheap = { .before_ns = 5000, .after_ns = 100, .change_ms = 3000 };

	assert_true(simulate(cheap).last_scale == 1);
}

static void keeps_a_trickle_when_the_rest_is_over_budget(void **state G_GNUC_UNUSED)
{
	struct outcome outcome =
		simulate((struct scenario){ .after_ns = 2000, .fixed = 3 * SHARE });

	assert_true(outcome.least > 3.02 && outcome.most < 3.08);
}

static void learns_nothing_from_sleep_or_unknown_figures(void **state G_GNUC_UNUSED)
{
	struct budget_reading asleep = { .cost_ns = 50000, .denominator_ns = 1000 };
	struct budget_reading unknown = { .cost_ns = 50000, .denominator_ns = NAN };
	struct budget budget = { .share = SHARE };

	assert_true(budget_step(&budget, &asleep, 0.5) == 0.5);
	assert_true(budget_step(&budget, &unknown, 0.5) == 0.5);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(holds_when_samples_get_ten_times_dearer),
		cmocka_unit_test(holds_when_samples_get_ten_times_cheaper),
		cmocka_unit_test(holds_with_few_and_uneven_samples),
		cmocka_unit_test(leaves_room_for_what_the_rate_cannot_change),
		cmocka_unit_test(never_goes_above_the_asked_rate),
		cmocka_unit_test(keeps_a_trickle_when_the_rest_is_over_budget),
		cmocka_unit_test(learns_nothing_from_sleep_or_unknown_figures),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
