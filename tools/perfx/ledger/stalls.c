// SPDX-License-Identifier: GPL-2.0
#include "ledger/stalls.h"

#include "ledger/per_cpu.h"

#include <math.h>

struct longest {
	uint64_t ns, at;
};

struct stalls {
	double buckets[NR_BUCKETS];
	/* The CPU that last added to each bucket. */
	int cpus[NR_BUCKETS];
	/* Each CPU has an array of struct longest, indexed by kind. */
	GPtrArray *longest;
};

struct stalls *stalls_new(void)
{
	struct stalls *stalls = g_new0(struct stalls, 1);

	stalls->longest = per_cpu_new();
	return stalls;
}

void stalls_free(struct stalls *stalls)
{
	g_ptr_array_unref(stalls->longest);
	g_free(stalls);
}

void stalls_add_histogram(struct stalls *stalls, int cpu, const uint64_t *buckets, double share)
{
	for (unsigned int i = 0; i < NR_BUCKETS; i++) {
		stalls->buckets[i] += share * (double)buckets[i];
		if (share > 0 && buckets[i])
			stalls->cpus[i] = cpu;
	}
}

void stalls_add_longest(struct stalls *stalls, int cpu, unsigned int kind, uint64_t ns, uint64_t at)
{
	struct longest *longest = per_cpu_get(stalls->longest, cpu, NR_KINDS * sizeof(*longest));

	if (ns > longest[kind].ns)
		longest[kind] = (struct longest){ ns, at };
}

void stalls_fill_maxima(const struct stalls *stalls, int cpu, struct bill_cost *cost)
{
	const struct longest *longest = per_cpu_find(stalls->longest, cpu);

	for (unsigned int kind = 0; longest && kind < NR_KINDS; kind++) {
		if (longest[kind].ns)
			cost->kinds[kind].max_ns =
				fmax(cost->kinds[kind].max_ns, (double)longest[kind].ns);
	}
}

/* Returns the upper end of the bucket that holds @quantile, or NAN for the last, which has none. */
static double quantile_under_ns(const double *buckets, double quantile)
{
	double all = 0, so_far = 0;

	for (unsigned int i = 0; i < NR_BUCKETS; i++)
		all += buckets[i];
	for (int i = 0; all > 0 && i < NR_BUCKETS - 1; i++) {
		so_far += buckets[i];
		if (so_far >= quantile * all)
			return ldexp(2, i);
	}
	return NAN;
}

/*
 * The kernel's maxima leave out what was nested in an operation, and its histogram does not. So an
 * interrupt of 6 us with a call-chain walk of 4 us inside it has a maximum of 6 us, and is counted
 * in the bucket from 8.19 us. The bucket then says more of the longest stall than the maximum does.
 */
static void agree_with_histogram(const struct stalls *stalls, struct bill_stalls *out)
{
	int top = NR_BUCKETS - 1;

	/* The edge of a --time span can leave a fraction of an operation, which is shown rounded.
	 */
	while (top >= 0 && !(round(out->buckets[top]) > 0))
		top--;
	if (top >= 0 && !(out->worst_ns >= ldexp(1, top))) {
		out->worst_ns = ldexp(1, top);
		out->worst_cpu = stalls->cpus[top];
		out->worst_kind = NR_KINDS;
		out->worst_at_ns = NAN;
	}
	out->worst_under_ns = top >= 0 && top < NR_BUCKETS - 1 && out->worst_ns < ldexp(2, top)
				      ? ldexp(2, top)
				      : NAN;
}

void stalls_fill_quantiles(struct bill_stalls *stalls)
{
	stalls->p50_under_ns = quantile_under_ns(stalls->buckets, 0.5);
	stalls->p99_under_ns = quantile_under_ns(stalls->buckets, 0.99);
}

void stalls_fill(const struct stalls *stalls, struct bill *bill)
{
	struct bill_stalls *out = &bill->stalls;
	struct longest worst = { 0 };

	for (unsigned int i = 0; i < NR_BUCKETS; i++)
		out->buckets[i] = bill->available ? stalls->buckets[i] : NAN;
	stalls_fill_quantiles(out);
	out->worst_cpu = -1;
	out->worst_kind = NR_KINDS;
	for (int cpu = -1; cpu < per_cpu_end(stalls->longest); cpu++) {
		const struct longest *longest = per_cpu_find(stalls->longest, cpu);

		for (unsigned int kind = 0; longest && kind < NR_KINDS; kind++) {
			if (longest[kind].ns <= worst.ns)
				continue;
			worst = longest[kind];
			out->worst_cpu = cpu;
			out->worst_kind = kind;
		}
	}
	out->worst_ns = worst.ns ? (double)worst.ns : NAN;
	out->worst_at_ns = bill_since_begin(bill, worst.at);
	agree_with_histogram(stalls, out);
}
