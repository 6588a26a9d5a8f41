/* SPDX-License-Identifier: GPL-2.0 */
/* Statistics of a few measurements. The input is never reordered. NAN means unknown. */
#ifndef PERFX_BASE_STATS_H
#define PERFX_BASE_STATS_H

#include <stddef.h>

struct summary {
	size_t count;
	double min, median, p95, max;
	/* The median absolute deviation from the median, unscaled. */
	double mad;
	double mean;
	/* The sample standard deviation and the mean's standard error need two values. */
	double deviation, mean_error;
};

struct summary stats_summarize(const double *values, size_t count);
/* @percent is 0 to 100. Interpolates between the nearest two values. */
double stats_percentile(const double *values, size_t count, double percent);
double stats_median(const double *values, size_t count);
/* Sorts @values in place, ascending. */
void stats_sort(double *values, size_t count);

#endif
