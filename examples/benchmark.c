// SPDX-License-Identifier: GPL-2.0
/*
 * Times a piece of code with libperfx. It is both C and C++:
 *
 *	cc -O2 benchmark.c $(pkg-config --cflags --libs libperfx)
 */
#include <math.h>
#include <perfx.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
	ROUNDS = 31,
	ITERATIONS = 1000
};
enum {
	TIME,
	INSTRUCTIONS,
	CYCLES,
	MEASURED,
	ESTIMATED,
	FIGURES
};

static const char *const labels[FIGURES] = {
	"time (ns)",
	"instructions",
	"cycles",
	"overhead, measured (ns)",
	"overhead, estimated (ns)",
};

static void iteration(void)
{
	static volatile unsigned int hash;

	for (unsigned int i = 0; i < 100; i++)
		hash = hash * 31 + i;
}

static int ascending(const void *a, const void *b)
{
	double x = *(const double *)a, y = *(const double *)b;

	return (x > y) - (x < y);
}

static double median(double *values)
{
	qsort(values, ROUNDS, sizeof(*values), ascending);
	return values[ROUNDS / 2];
}

static void print_figure(const char *label, double *values)
{
	double middle;

	for (int i = 0; i < ROUNDS; i++) {
		if (isnan(values[i])) {
			printf("%-26s %12s %12s\n", label, "unknown", "unknown");
			return;
		}
	}
	middle = median(values);
	for (int i = 0; i < ROUNDS; i++)
		values[i] = fabs(values[i] - middle);
	printf("%-26s %12.2f %12.2f\n", label, middle, median(values));
}

/* On a hybrid CPU, "cycles" becomes an event for each kind of core, such as "cpu_atom/cycles/". */
static double count_per_iteration(const struct perfx_set *set, const char *name)
{
	double sum = 0;

	for (size_t i = 0; i < perfx_events(set); i++) {
		if (strstr(perfx_event_name(set, i), name))
			sum += perfx_count(set, i);
	}
	return sum / (double)ITERATIONS;
}

static int fail(void)
{
	fprintf(stderr, "benchmark: %s\n", perfx_error());
	return 1;
}

int main(void)
{
	struct perfx_set *set = perfx_open("task-clock,instructions:u,cycles:u", 0);
	double figures[FIGURES][ROUNDS];

	if (!set)
		return fail();
	for (size_t i = 0; perfx_note(set, i); i++)
		fprintf(stderr, "benchmark: %s\n", perfx_note(set, i));

	for (int round = 0; round < ROUNDS; round++) {
		if (perfx_start(set))
			return fail();
		for (int i = 0; i < ITERATIONS; i++)
			iteration();
		if (perfx_stop(set))
			return fail();

		figures[TIME][round] = count_per_iteration(set, "task-clock");
		figures[INSTRUCTIONS][round] = count_per_iteration(set, "instructions");
		figures[CYCLES][round] = count_per_iteration(set, "cycles");
		figures[MEASURED][round] = perfx_measured_ns(set) / (double)ITERATIONS;
		figures[ESTIMATED][round] = perfx_estimated_ns(set) / (double)ITERATIONS;
	}

	printf("%-26s %12s %12s\n", "per iteration", "median", "MAD");
	for (int figure = 0; figure < FIGURES; figure++)
		print_figure(labels[figure], figures[figure]);
	perfx_close(set);
	return 0;
}
