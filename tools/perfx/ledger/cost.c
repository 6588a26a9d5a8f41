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

/* The notes of a run that listens may come before its first overhead record. */
static bool ledger_listens(const struct ledger *ledger)
{
	return ledger_listened(ledger) || (ledger->nr_runs && !ledger->run.unavailable[0]);
}

static double outermost(const struct tally *tally, unsigned int kind)
{
	return MAX(tally->count[kind] - tally->nested[kind], 0);
}

/* A noisy price still serves where all its doubt is under this share of the measured time. */
#define HARMLESS_DOUBT 0.02

/* A cost or its spread, by what the calibration says of one. NAN if that is needed and unknown. */
static double priced(const struct tally *tally, const struct measurement *price, double amount,
		     bool spread)
{
	double measured_ns = 0;

	if (!amount)
		return 0;
	for (unsigned int kind = 0; price->noisy && kind < NR_KINDS; kind++)
		measured_ns += tally->time[kind];
	if (price->noisy && !(fabs(amount) * price->spread_ns < HARMLESS_DOUBT * measured_ns))
		return NAN;
	return amount * (spread ? price->spread_ns : price->ns);
}

/*
 * Halves of context switches that go through perf's hooks and are no operation, beyond those that
 * the price of an operation holds. May be negative for one note, and adds up over all.
 */
static double bystanders(const struct ledger *ledger, const struct tally *tally)
{
	switch (ledger_scope(ledger)) {
	case SCOPE_CPUS:
		return 2 * tally->switches - outermost(tally, PERF_SCHED_OVERHEAD);
	case SCOPE_CGROUPS:
		/* A switch between cgroups is one operation, with two halves. */
		return outermost(tally, PERF_SCHED_OVERHEAD);
	default:
		return 0;
	}
}

static double unseen_ns(const struct ledger *ledger, const struct tally *tally, unsigned int kind,
			bool spread)
{
	const struct measurement *prices = ledger->calibration.unseen;
	double ns = priced(tally, &prices[kind], outermost(tally, kind), spread);

	if (kind == PERF_SCHED_OVERHEAD)
		ns += priced(tally, &prices[UNSEEN_BYSTANDER], bystanders(ledger, tally), spread);
	if (kind == PERF_INHERIT_OVERHEAD)
		ns += priced(tally, &prices[UNSEEN_FREEING], tally->time[kind] / 1000, spread);
	return ns < 0 ? 0 : ns;
}

/* The sum of those that are known; NAN if that leaves nothing. */
static double sum_known(const double *costs, size_t count)
{
	bool any_unknown = false;
	double sum = 0;

	for (size_t i = 0; i < count; i++) {
		any_unknown |= isnan(costs[i]);
		sum += or_zero(costs[i]);
	}
	return any_unknown && sum <= 0 ? NAN : sum;
}

static double samples_ns(const struct ledger *ledger, const struct tally *tally, bool spread)
{
	const struct measurement *whole = ledger->calibration.whole;
	const double costs[] = {
		priced(tally, &whole[WHOLE_TIMER_SAMPLE], tally->samples[SOURCE_TIMER], spread),
		priced(tally, &whole[WHOLE_PMU_SAMPLE], tally->samples[SOURCE_PMU], spread),
		priced(tally, &whole[WHOLE_EVENT_SAMPLE], tally->samples[SOURCE_EVENT], spread),
		priced(tally, &whole[WHOLE_CALL_CHAIN], tally->chains, spread),
		priced(tally, &whole[WHOLE_FRAME], tally->frames, spread),
		priced(tally, &whole[WHOLE_STACK_COPY], tally->stacks, spread),
		priced(tally, &whole[WHOLE_STACK_KIB], tally->stack_bytes / 1024, spread),
	};

	return sum_known(costs, G_N_ELEMENTS(costs));
}

static double sum_priced(const struct ledger *ledger, const struct tally *tally, bool spread)
{
	double costs[NR_KINDS];

	if (!ledger->has_calibration)
		return NAN;
	/* Counting costs something too, but without a listener only samples can be priced. */
	if (!ledger_listens(ledger))
		return ledger->run.ring_bytes ? samples_ns(ledger, tally, spread) : NAN;
	for (unsigned int kind = 0; kind < NR_KINDS; kind++)
		costs[kind] = unseen_ns(ledger, tally, kind, spread);
	return sum_known(costs, NR_KINDS);
}

double cost_estimate(const struct ledger *ledger, const struct tally *tally)
{
	return sum_priced(ledger, tally, false);
}

double cost_estimate_spread(const struct ledger *ledger, const struct tally *tally)
{
	return sum_priced(ledger, tally, true);
}

double cost_scope_factor(const struct ledger *ledger)
{
	return fmax(fraction(ledger->command_cpu_ns, ledger->noted_scope_ns), 1);
}

double cost_noted_scope_ns(const struct ledger *ledger, const struct tally *tally)
{
	if (ledger_listens(ledger))
		return tally->enabled_ns;
	return ledger_scope(ledger) == SCOPE_CPUS ? tally->online_ns : tally->workload_ns;
}

double cost_scope_ns(const struct ledger *ledger, const struct tally *tally)
{
	return cost_noted_scope_ns(ledger, tally) * cost_scope_factor(ledger);
}

double cost_draining_share(const struct tally *tally)
{
	return 1 - fraction(tally->upkeep_ns, tally->recorder_ns);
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

		if (!(ledger->measured_kinds >> kind & 1)) {
			cost->kinds[kind] = (struct bill_kind){ NAN, NAN, NAN, NAN, NAN };
			continue;
		}
		cost->kinds[kind] = (struct bill_kind){
			.count = tally->count[kind],
			.time_ns = tally->time[kind],
			.max_ns = tally->count[kind] > 0 ? NAN : 0,
			.estimated_ns = unseen_ns(ledger, tally, kind, false),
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
				    cost_draining_share(tally);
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
