// SPDX-License-Identifier: GPL-2.0
#include "record/budget.h"

#include "base/clock.h"

#include <math.h>

#define STEP_NS (40.0 * NS_PER_MS)
#define SLOWEST_STEP_NS (500.0 * NS_PER_MS)
/* Below this budget the steps are spaced out, since they would use up too much of it. */
#define SMALL_SHARE 0.01
/* A step in which the workload ran for less than this is merged with the next. */
#define LEAST_DENOMINATOR_NS (10.0 * NS_PER_MS)
/* Each step multiplies the sums of the earlier steps by this. */
#define FADE 0.8
/* A step of ENOUGH_SAMPLES that differs from the average by this factor resets the average. */
#define CHANGE 1.3
#define ENOUGH_SAMPLES 6
/* The share of the budget that sampling keeps when the rest has used it up. */
#define LEAST_ALLOWANCE 0.05
/* The rate rises by at most this factor in a step: a low cost may only mean few samples. */
#define FASTEST_RISE 8.0

uint64_t budget_step_ns(double share)
{
	return (uint64_t)fmin(STEP_NS * fmax(1, SMALL_SHARE / share), SLOWEST_STEP_NS);
}

static bool has_changed(const struct budget *budget, const struct budget_reading *step,
			double exposure_ns)
{
	double weight = exposure_ns / budget->exposure_ns;
	double expected_ns = budget->sampling_ns * weight;

	if (fmax(step->samples, budget->samples * weight) < ENOUGH_SAMPLES)
		return false;
	return step->sampling_ns > expected_ns * CHANGE || step->sampling_ns < expected_ns / CHANGE;
}

static void learn(struct budget *budget, const struct budget_reading *step, double exposure_ns)
{
	double kept = budget->exposure_ns > 0 && has_changed(budget, step, exposure_ns) ? 0 : FADE;

	budget->sampling_ns = budget->sampling_ns * kept + step->sampling_ns;
	budget->exposure_ns = budget->exposure_ns * kept + exposure_ns;
	budget->samples = budget->samples * kept + step->samples;
	budget->fixed_ns = budget->fixed_ns * FADE + step->cost_ns - step->sampling_ns;
	budget->denominator_ns = budget->denominator_ns * FADE + step->denominator_ns;
}

double budget_fixed_share(const struct budget *budget)
{
	return budget->denominator_ns > 0 ? fmax(budget->fixed_ns, 0) / budget->denominator_ns : 0;
}

double budget_step(struct budget *budget, const struct budget_reading *reading, double scale)
{
	struct budget_reading step = {
		.cost_ns = reading->cost_ns - budget->last.cost_ns,
		.sampling_ns = reading->sampling_ns - budget->last.sampling_ns,
		.denominator_ns = reading->denominator_ns - budget->last.denominator_ns,
		.samples = reading->samples - budget->last.samples,
	};
	double allowance, at_full_rate;

	if (isnan(step.cost_ns + step.sampling_ns + step.denominator_ns))
		return scale;
	if (step.denominator_ns >= LEAST_DENOMINATOR_NS) {
		learn(budget, &step, step.denominator_ns * scale);
		budget->last = *reading;
	}
	if (budget->exposure_ns <= 0)
		return scale;

	allowance = fmax(BUDGET_AIM * budget->share - budget_fixed_share(budget),
			 LEAST_ALLOWANCE * budget->share);
	at_full_rate = fmax(budget->sampling_ns, 0) / budget->exposure_ns;
	return fmin(fmin(allowance / at_full_rate, scale * FASTEST_RISE), 1);
}
