// SPDX-License-Identifier: GPL-2.0
#include "base/stats.h"

#include <glib.h>
#include <math.h>
#include <stdlib.h>

static int compare_doubles(const void *a, const void *b)
{
	double left = *(const double *)a, right = *(const double *)b;

	return (left > right) - (left < right);
}

void stats_sort(double *values, size_t count)
{
	if (count)
		qsort(values, count, sizeof(*values), compare_doubles);
}

static double *sorted_copy(const double *values, size_t count)
{
	double *sorted = g_memdup2(values, count * sizeof(*values));

	stats_sort(sorted, count);
	return sorted;
}

static double percentile_of_sorted(const double *sorted, size_t count, double percent)
{
	double rank = percent / 100 * (double)(count - 1);
	size_t below = (size_t)rank;

	if (below + 1 >= count)
		return sorted[count - 1];
	return sorted[below] + (rank - (double)below) * (sorted[below + 1] - sorted[below]);
}

double stats_percentile(const double *values, size_t count, double percent)
{
	g_autofree double *sorted = sorted_copy(values, count);

	return count ? percentile_of_sorted(sorted, count, percent) : NAN;
}

double stats_median(const double *values, size_t count)
{
	return stats_percentile(values, count, 50);
}

struct summary stats_summarize(const double *values, size_t count)
{
	struct summary summary = { count, NAN, NAN, NAN, NAN, NAN, NAN, NAN, NAN };
	g_autofree double *sorted = sorted_copy(values, count);
	double sum = 0, squares = 0;

	if (!count)
		return summary;
	summary.min = sorted[0];
	summary.max = sorted[count - 1];
	summary.median = percentile_of_sorted(sorted, count, 50);
	summary.p95 = percentile_of_sorted(sorted, count, 95);
	for (size_t i = 0; i < count; i++)
		sum += sorted[i];
	summary.mean = sum / (double)count;
	for (size_t i = 0; i < count; i++) {
		squares += (sorted[i] - summary.mean) * (sorted[i] - summary.mean);
		sorted[i] = fabs(sorted[i] - summary.median);
	}
	summary.mad = stats_median(sorted, count);
	if (count > 1) {
		summary.deviation = sqrt(squares / (double)(count - 1));
		summary.mean_error = summary.deviation / sqrt((double)count);
	}
	return summary;
}
