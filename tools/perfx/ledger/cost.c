// SPDX-License-Identifier: GPL-2.0
/* From tallies to the three parts of the total, and the denominators. */
#include "ledger/books.h"

void tally_add(struct tally *sum, const struct tally *tally, double share)
{
	const double *from = (const double *)tally;
	double *to = (double *)sum;

	for (size_t i = 0; i < sizeof(*sum) / sizeof(double); i++)
		to[i] += from[i] * share;
}

double tally_samples(const struct tally *tally)
{
	return tally->samples[SOURCE_TIMER] + tally->samples[SOURCE_PMU] +
	       tally->samples[SOURCE_EVENT];
}

void ledger_tally(const struct ledger *ledger, struct tally *sum)
{
	*sum = (struct tally){ 0 };
	for (guint i = 0; i < ledger->cpus->len; i++) {
		const struct cpu_book *book = ledger->cpus->pdata[i];

		if (book)
			tally_add(sum, &book->tally, 1);
	}
}

static double outermost(const struct tally *tally, unsigned int kind)
{
	return MAX(tally->count[kind] - tally->nested[kind], 0);
}

/* The things that the calibration has a price for, each with how many the tally holds. */
struct priced {
	const struct measurement *price;
	double amount;
};

static size_t list_priced(const struct ledger *ledger, const struct tally *tally,
			  struct priced items[NR_KINDS])
{
	const struct measurement *whole = ledger->calibration.whole;
	const struct priced of_samples[] = {
		{ &whole[WHOLE_TIMER_SAMPLE], tally->samples[SOURCE_TIMER] },
		{ &whole[WHOLE_PMU_SAMPLE], tally->samples[SOURCE_PMU] },
		{ &whole[WHOLE_EVENT_SAMPLE], tally->samples[SOURCE_EVENT] },
		{ &whole[WHOLE_CALL_CHAIN], tally->chains },
		{ &whole[WHOLE_FRAME], tally->frames },
		{ &whole[WHOLE_STACK_COPY], tally->stacks },
		{ &whole[WHOLE_STACK_KIB], tally->stack_bytes / 1024 },
	};

	if (!ledger_listened(ledger)) {
		memcpy(items, of_samples, sizeof(of_samples));
		return G_N_ELEMENTS(of_samples);
	}
	for (unsigned int kind = 0; kind < NR_KINDS; kind++)
		items[kind] = (struct priced){ &ledger->calibration.unseen[kind],
					       outermost(tally, kind) };
	return NR_KINDS;
}

static double sum_priced(const struct ledger *ledger, const struct tally *tally, bool spread)
{
	struct priced items[NR_KINDS];
	size_t nr_items = list_priced(ledger, tally, items);
	bool any_known = false, any_unknown = false;
	double sum = 0;

	/* Counting costs something too, but without a listener only samples can be priced. */
	if (!ledger->has_calibration || (!ledger_listened(ledger) && !ledger->run.ring_bytes))
		return NAN;
	for (size_t i = 0; i < nr_items; i++) {
		const struct measurement *price = items[i].price;

		if (items[i].amount <= 0)
			continue;
		if (isnan(measurement_ns(price))) {
			any_unknown = true;
			continue;
		}
		any_known = true;
		sum += items[i].amount * (spread ? price->spread_ns : price->ns);
	}
	return any_unknown && !any_known ? NAN : sum;
}

double cost_estimate(const struct ledger *ledger, const struct tally *tally)
{
	return sum_priced(ledger, tally, false);
}

double cost_estimate_spread(const struct ledger *ledger, const struct tally *tally)
{
	return sum_priced(ledger, tally, true);
}

double cost_scope_ns(const struct ledger *ledger, const struct tally *tally)
{
	/* The notes of a run that listens may come before its first overhead record. */
	if (ledger_listened(ledger) || (ledger->nr_runs && !ledger->run.unavailable[0]))
		return tally->enabled_ns;
	return ledger_scope(ledger) == SCOPE_CPUS ? tally->online_ns : tally->workload_ns;
}

double cost_denominator(enum bill_scope scope, double scope_ns, double stall_ns)
{
	double denominator = scope == SCOPE_CPUS ? scope_ns : scope_ns - stall_ns;

	return denominator > 0 ? denominator : NAN;
}

double cost_own_ns(const struct bill_kind *kind)
{
	return (or_zero(kind->time_ns) + or_zero(kind->estimated_ns)) *
	       (1 - fraction(kind->foreign_ns, kind->time_ns));
}

static void fill_kinds(const struct ledger *ledger, const struct tally *tally,
		       struct bill_cost *cost)
{
	cost->measured_ns = ledger_listened(ledger) ? 0 : NAN;
	for (unsigned int kind = 0; kind < NR_KINDS; kind++) {
		double price = measurement_ns(&ledger->calibration.unseen[kind]);
		double operations = outermost(tally, kind);

		if (!(ledger->measured_kinds >> kind & 1)) {
			cost->kinds[kind] = (struct bill_kind){ NAN, NAN, NAN, NAN, NAN };
			continue;
		}
		cost->kinds[kind] = (struct bill_kind){
			.count = tally->count[kind],
			.time_ns = tally->time[kind],
			.max_ns = tally->count[kind] > 0 ? NAN : 0,
			.estimated_ns = operations > 0 ? operations * price : 0,
			.foreign_ns = MIN(tally->foreign[kind], tally->time[kind]),
		};
		cost->measured_ns += tally->time[kind];
	}
}

static void fill_longest(const struct cpu_book *book, struct bill_cost *cost)
{
	for (unsigned int kind = 0; kind < NR_KINDS; kind++) {
		if (book->longest[kind].ns)
			cost->kinds[kind].max_ns =
				fmax(cost->kinds[kind].max_ns, (double)book->longest[kind].ns);
	}
}

/* The stalls that perfx's own timer and PMU samples cause. */
static double sampling_stall_ns(const struct ledger *ledger, const struct tally *tally)
{
	double timed = tally->samples[SOURCE_TIMER] + tally->samples[SOURCE_PMU];
	double share = fraction(timed, tally_samples(tally));
	struct bill_cost cost;

	if (!ledger_listened(ledger))
		return or_zero(cost_estimate(ledger, tally)) * share;
	fill_kinds(ledger, tally, &cost);
	return cost_own_ns(&cost.kinds[PERF_NMI_OVERHEAD]) +
	       cost_own_ns(&cost.kinds[PERF_TIMER_OVERHEAD]) +
	       (cost_own_ns(&cost.kinds[PERF_UNWIND_OVERHEAD]) +
		cost_own_ns(&cost.kinds[PERF_DEFERRED_OVERHEAD])) *
		       share;
}

static double busy_ns(const struct ledger *ledger, const struct tally *tally)
{
	if (ledger_scope(ledger) != SCOPE_CPUS || tally->online_ns <= 0)
		return NAN;
	return CLAMP(tally->busy_ns, 0, tally->online_ns);
}

/*
 * On a CPU that the run covers, perfx is itself sampled, and its calls are heard. That time is both
 * in its CPU time and among the stalls, so it is taken out of the first.
 */
static double recorder_ns(const struct ledger *ledger, const struct tally *tally, double all_ns)
{
	double scope_ns = cost_scope_ns(ledger, tally);
	double control_ns, sampled_ns;
	struct bill_cost cost;

	if (ledger_scope(ledger) != SCOPE_CPUS || scope_ns <= 0)
		return tally->recorder_ns;
	/* A timer also samples an idle CPU; a PMU does not. */
	sampled_ns = tally->samples[SOURCE_PMU] > tally->samples[SOURCE_TIMER]
			     ? fmax(busy_ns(ledger, tally), tally->recorder_ns)
			     : scope_ns;
	fill_kinds(ledger, tally, &cost);
	control_ns = cost_own_ns(&cost.kinds[PERF_CONTROL_OVERHEAD]);
	return fmax(tally->recorder_ns *
				    (1 - fraction(sampling_stall_ns(ledger, tally), sampled_ns)) -
			    control_ns * fraction(tally->recorder_ns, all_ns),
		    0);
}

static void fill_cost(const struct ledger *ledger, const struct tally *tally, double recorder,
		      struct bill_cost *cost)
{
	double timed = tally->samples[SOURCE_TIMER] + tally->samples[SOURCE_PMU];
	double stall_ns;

	fill_kinds(ledger, tally, cost);
	cost->estimated_ns = cost_estimate(ledger, tally);
	cost->recorder_ns = ledger->has_usage ? recorder : NAN;
	stall_ns = or_zero(cost->measured_ns) + or_zero(cost->estimated_ns);
	cost->total_ns = stall_ns + or_zero(cost->recorder_ns);
	if (isnan(cost->measured_ns) && isnan(cost->estimated_ns) && isnan(cost->recorder_ns))
		cost->total_ns = NAN;
	cost->denominator_ns =
		cost_denominator(ledger_scope(ledger), cost_scope_ns(ledger, tally), stall_ns);
	cost->percent = 100 * cost->total_ns / cost->denominator_ns;
	/* /proc/stat counts in ticks, but a CPU is at least busy while it does perf's work. */
	cost->busy_ns = busy_ns(ledger, tally);
	if (cost->busy_ns < cost->total_ns)
		cost->busy_ns = cost->total_ns;
	cost->busy_percent = cost->busy_ns > 0 ? 100 * cost->total_ns / cost->busy_ns : NAN;
	cost->sampling_ns = sampling_stall_ns(ledger, tally) +
			    or_zero(cost->recorder_ns) * fraction(timed, tally->records) *
				    (1 - fraction(tally->upkeep_ns, tally->recorder_ns));
}

static void cpu_cost(const struct ledger *ledger, const struct cpu_book *book, double all_ns,
		     struct bill_cost *cost)
{
	/* Where the recorder ran says nothing about the workload's time on that CPU. */
	bool shares = ledger_scope(ledger) == SCOPE_CPUS;

	fill_cost(ledger, &book->tally, shares ? recorder_ns(ledger, &book->tally, all_ns) : NAN,
		  cost);
	fill_longest(book, cost);
}

void ledger_cost(const struct ledger *ledger, int cpu, struct bill_cost *cost)
{
	static const struct cpu_book unseen;
	double recorder = 0;
	struct tally sum;

	if (cpu >= 0) {
		const struct cpu_book *book = ledger_find_cpu(ledger, cpu);

		cpu_cost(ledger, book ? book : &unseen, ledger->recorder_ns, cost);
		return;
	}
	ledger_tally(ledger, &sum);
	for (guint i = 0; i < ledger->cpus->len; i++) {
		const struct cpu_book *book = ledger->cpus->pdata[i];

		if (book)
			recorder += recorder_ns(ledger, &book->tally, ledger->recorder_ns);
	}
	fill_cost(ledger, &sum, recorder, cost);
	for (guint i = 0; i < ledger->cpus->len; i++) {
		if (ledger->cpus->pdata[i])
			fill_longest(ledger->cpus->pdata[i], cost);
	}
}
