/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Chooses the sampling rate that keeps a cost within a budget. It only computes.
 *
 * The cost has a part that follows the rate, and a fixed part. Each is averaged over the last few
 * steps, and sampling gets what the fixed part leaves of the aim. With a budget of 1%, the aim is
 * 0.76%. If the fixed part is 0.16% and sampling at the requested rate costs 2.4%, the rate is
 * scaled by (0.76 - 0.16) / 2.4 = 0.25.
 *
 * The aim is under the budget because one step passes at the old rate when samples suddenly cost
 * more, and the second that holds that step must still keep the budget.
 */
#ifndef PERFX_RECORD_BUDGET_H
#define PERFX_RECORD_BUDGET_H

#include <stdbool.h>
#include <stdint.h>

/* The share of the budget that is aimed at. */
#define BUDGET_AIM 0.76

/* The running totals of a scope's bill. */
struct budget_reading {
	double cost_ns;
	/* The part of @cost_ns that follows the rate. */
	double sampling_ns;
	double denominator_ns;
	double samples;
};

/* The state of one scope that must keep the budget: the workload, or one CPU. */
struct budget {
	/* The budget as a fraction: 0.01 for 1%. */
	double share;
	struct budget_reading last;
	/* These sums decay at each step. @exposure_ns is the denominator times the scale. */
	double sampling_ns, exposure_ns, samples;
	double fixed_ns, denominator_ns;
};

/* Returns how often to call budget_step(). A small budget affords fewer steps. */
uint64_t budget_step_ns(double share);

/*
 * @scale is the fraction of the requested rate that has been in force since the last call. Returns
 * the fraction to use now, above 0 and at most 1; or @scale, if @reading is unknown.
 */
double budget_step(struct budget *budget, const struct budget_reading *reading, double scale);

/* Returns the fixed part of the cost, as a fraction of the denominator. */
double budget_fixed_share(const struct budget *budget);

#endif
