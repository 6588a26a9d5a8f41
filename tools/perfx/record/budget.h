/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Chooses the sampling rate that keeps a cost within a budget. It only computes.
 *
 * The cost has a part that follows the rate and a part that does not. Each is
 * averaged over the last few steps, and the rate gets what the second leaves.
 * The aim is well under the budget: when samples suddenly cost ten times more,
 * one step passes at the old rate, and that second must still hold.
 */
#ifndef PERFX_RECORD_BUDGET_H
#define PERFX_RECORD_BUDGET_H

#include <stdbool.h>
#include <stdint.h>

/* The share of the budget that is aimed at. */
#define BUDGET_AIM 0.76

/* Running totals, in nanoseconds. */
struct budget_reading {
	double cost_ns;
	/* The part of @cost_ns that follows the rate. */
	double sampling_ns;
	double denominator_ns;
	double samples;
};

/* One for each thing that must keep the budget: the workload, or each CPU. */
struct budget {
	/* 0.01 for 1%. */
	double share;
	struct budget_reading last;
	/* Sums in which older steps fade. @exposure_ns is the denominator times the scale. */
	double sampling_ns, exposure_ns, samples;
	double fixed_ns, denominator_ns;
};

/* How often to call budget_step(). A smaller budget can afford that less often. */
uint64_t budget_step_ns(double share);

/*
 * @scale is the fraction of the asked rate that was in force since the last
 * call. Returns the fraction to use now: above 0, and at most 1.
 */
double budget_step(struct budget *budget, const struct budget_reading *reading, double scale);

/* The share that is spent whatever the rate. */
double budget_fixed_share(const struct budget *budget);

#endif
