// SPDX-License-Identifier: GPL-2.0
/* Draws up the bill, and says what is missing from it. */
#include "ledger/books.h"

#include "base/units.h"

static char *why_unavailable(const struct ledger *ledger)
{
	if (ledger_listened(ledger))
		return NULL;
	if (ledger->run.unavailable[0])
		return g_strdup(ledger->run.unavailable);
	return g_strdup("the recording holds no overhead records");
}

static char *kinds_where(const struct bill *bill, bool (*test)(const struct bill_kind *kind),
			 unsigned int nr_kinds)
{
	GString *names = g_string_new(NULL);

	for (unsigned int kind = 0; kind < nr_kinds; kind++) {
		if (test(&bill->cost.kinds[kind]))
			g_string_append_printf(names, "%s%s", names->len ? ", " : "",
					       overhead_kind_name(kind));
	}
	return g_string_free(names, !names->len);
}

static bool is_unpriced(const struct bill_kind *kind)
{
	return !isnan(kind->count) && isnan(kind->estimated_ns);
}

static bool is_unmeasured(const struct bill_kind *kind)
{
	return isnan(kind->count);
}

static char *missing_without_listener(const struct ledger *ledger, const struct bill *bill)
{
	if (!ledger->run.ring_bytes)
		return g_strdup("the time spent in the kernel is unknown");
	if (!ledger->has_calibration)
		return g_strdup(
			"the time spent in the kernel is unknown; after 'perfx calibrate', the samples' part of it is estimated");
	if (isnan(bill->cost.estimated_ns))
		return g_strdup(
			"the time spent in the kernel is unknown, and the calibration has no steady figure for these samples; run 'perfx calibrate' on a quiet machine");
	return g_strdup(
		"samples are estimated, but side-band records, switches and forks are not counted");
}

static char *missing_with_listener(const struct ledger *ledger, const struct bill *bill)
{
	g_autofree char *unpriced = kinds_where(bill, is_unpriced, NR_KINDS);
	g_autofree char *unmeasured = kinds_where(bill, is_unmeasured, KIND_OTHER);

	if (!ledger->has_calibration)
		return g_strdup(
			"interrupt entry and exit are not included; run 'perfx calibrate' before recording");
	if (unpriced)
		return g_strdup_printf(
			"the calibration has no steady figure for %s; run 'perfx calibrate' as root on a quiet machine",
			unpriced);
	if (unmeasured)
		return g_strdup_printf("this kernel does not measure %s", unmeasured);
	if (isnan(bill->cost.recorder_ns))
		return g_strdup("the recorder's own time is unknown");
	return NULL;
}

static void fill_cpus(const struct ledger *ledger, struct bill *bill)
{
	size_t room = 0;

	for (guint i = 1; i < ledger->cpus->len; i++)
		room += ledger->cpus->pdata[i] != NULL;
	bill->cpus = g_new0(struct bill_cpu, room);
	for (guint i = 1; i < ledger->cpus->len; i++) {
		const struct cpu_book *book = ledger->cpus->pdata[i];
		struct bill_cpu *cpu = &bill->cpus[bill->nr_cpus];
		double scope_ns;

		if (!book)
			continue;
		scope_ns = cost_scope_ns(ledger, &book->tally);
		ledger_cost(ledger, book->cpu, &cpu->cost);
		/* The recorder may have run on a CPU that is no part of the run. */
		if (scope_ns <= 0 && !tally_samples(&book->tally) && !(cpu->cost.measured_ns > 0))
			continue;
		cpu->cpu = book->cpu;
		cpu->samples = ledger->has_usage ? tally_samples(&book->tally) : NAN;
		if (book->tally.offline_ns > 0)
			cpu->offline_ns = book->tally.online_ns + book->tally.offline_ns - scope_ns;
		bill->nr_cpus++;
		if (bill->scope == SCOPE_CPUS && !isnan(cpu->cost.percent) &&
		    (!bill->worst_cpu || cpu->cost.percent > bill->worst_cpu->cost.percent))
			bill->worst_cpu = cpu;
	}
}

/* The upper end of the bucket that holds this quantile. */
static double quantile_under_ns(const double *buckets, double quantile)
{
	double all = 0, so_far = 0;

	for (unsigned int i = 0; i < NR_BUCKETS; i++)
		all += buckets[i];
	/* The last bucket has no upper end. */
	for (int i = 0; all > 0 && i < NR_BUCKETS - 1; i++) {
		so_far += buckets[i];
		if (so_far >= quantile * all)
			return ldexp(2, i);
	}
	return NAN;
}

static void fill_stalls(const struct ledger *ledger, struct bill_stalls *stalls)
{
	struct longest worst = { 0 };

	for (unsigned int i = 0; i < NR_BUCKETS; i++)
		stalls->buckets[i] = ledger_listened(ledger) ? ledger->buckets[i] : NAN;
	stalls->p50_under_ns = quantile_under_ns(ledger->buckets, 0.5);
	stalls->p99_under_ns = quantile_under_ns(ledger->buckets, 0.99);
	stalls->worst_cpu = -1;
	for (guint i = 0; i < ledger->cpus->len; i++) {
		const struct cpu_book *book = ledger->cpus->pdata[i];

		for (unsigned int kind = 0; book && kind < NR_KINDS; kind++) {
			if (book->longest[kind].ns <= worst.ns)
				continue;
			worst = book->longest[kind];
			stalls->worst_cpu = book->cpu;
			stalls->worst_kind = kind;
		}
	}
	stalls->worst_ns = worst.ns ? (double)worst.ns : NAN;
	stalls->worst_at_ns = ledger_since_begin(ledger, worst.at);
}

static void fill_owners(struct bill *bill)
{
	bill->own_ns = bill->foreign_ns = NAN;
	if (!bill->available)
		return;
	bill->own_ns = or_zero(bill->cost.recorder_ns);
	bill->foreign_ns = 0;
	for (unsigned int i = 0; i < NR_KINDS; i++) {
		const struct bill_kind *kind = &bill->cost.kinds[i];

		bill->own_ns += cost_own_ns(kind);
		bill->foreign_ns +=
			or_zero(kind->time_ns) + or_zero(kind->estimated_ns) - cost_own_ns(kind);
	}
}

static void fill_run(const struct ledger *ledger, const struct tally *sum, struct bill *bill)
{
	bill->complete = ledger->nr_ends >= ledger->nr_runs;
	bill->begin = ledger->run.begin ? ledger->run.begin : ledger->begin;
	bill->setup_ns = ledger->nr_runs ? ledger->setup_ns : NAN;
	bill->finish_ns = ledger->nr_ends ? ledger->finish_ns : NAN;
	bill->elapsed_ns = ledger->end ? (double)(ledger->end - ledger->begin) : NAN;
	bill->samples = ledger->has_usage ? tally_samples(sum) : NAN;
	bill->bytes = ledger->has_usage ? sum->bytes : NAN;
}

struct bill *ledger_bill(const struct ledger *ledger)
{
	struct bill *bill = g_new0(struct bill, 1);
	struct tally sum;

	ledger_tally(ledger, &sum);
	bill->scope = ledger_scope(ledger);
	bill->denominator = bill->scope == SCOPE_CPUS ? "online_cpu_time" : "workload_cpu_time";
	ledger_cost(ledger, -1, &bill->cost);
	bill->available = ledger_listened(ledger);
	bill->unavailable = why_unavailable(ledger);
	bill->missing = bill->available ? missing_with_listener(ledger, bill)
					: missing_without_listener(ledger, bill);
	bill->lower_bound = bill->missing != NULL;
	bill->calibrated = !isnan(bill->cost.estimated_ns);
	bill->estimated_spread_ns = cost_estimate_spread(ledger, &sum);
	fill_run(ledger, &sum, bill);
	fill_owners(bill);
	fill_cpus(ledger, bill);
	fill_stalls(ledger, &bill->stalls);
	timeline_fill(ledger, bill);
	trust_fill(ledger, &sum, &bill->trust);
	payers_fill(ledger, bill);
	advice_fill(ledger, &sum, bill);
	return bill;
}

void bill_free(struct bill *bill)
{
	if (!bill)
		return;
	for (size_t i = 0; i < bill->nr_advice; i++) {
		g_free(bill->advice[i].reason);
		g_free(bill->advice[i].change);
	}
	g_array_unref(bill->commands);
	g_array_unref(bill->cgroups);
	g_array_unref(bill->trust.losses);
	g_array_unref(bill->trust.multiplexed);
	g_free(bill->timeline.slots);
	g_free(bill->timeline.cpu_percent);
	g_free(bill->cpus);
	g_free(bill->missing);
	g_free(bill->unavailable);
	g_free(bill);
}

const struct bill_cost *bill_judged_cost(const struct bill *bill)
{
	/* The whole is the worse only if the recorder ran on a CPU outside the run. */
	if (bill->worst_cpu && bill->worst_cpu->cost.percent >= bill->cost.percent)
		return &bill->worst_cpu->cost;
	return &bill->cost;
}

enum gate_verdict bill_gate(const struct bill *bill, double max_percent, bool file_complete,
			    char **why)
{
	const struct bill_cost *cost = bill_judged_cost(bill);
	g_autofree char *where = cost == &bill->cost
					 ? g_strdup("")
					 : g_strdup_printf(" on CPU %d", bill->worst_cpu->cpu);
	g_autofree char *said = g_strdup_printf(
		"the cost%s is %s%s, %s the limit of %g%%", where,
		bill->lower_bound ? "at least " : "", format_percent(cost->percent).text,
		cost->percent > max_percent ? "over" : "within", max_percent);

	if (isnan(cost->percent)) {
		*why = g_strdup_printf("the cost is unknown: %s",
				       bill->available ? "no CPU time falls in this part of the run"
						       : bill->unavailable);
		return GATE_UNPROVEN;
	}
	if (cost->percent > max_percent) {
		*why = g_steal_pointer(&said);
		return GATE_OVER;
	}
	if (!bill->complete || !file_complete) {
		*why = g_strdup_printf("%s, but the recording is incomplete", said);
		return GATE_UNPROVEN;
	}
	if (bill->lower_bound) {
		*why = g_strdup_printf("%s, but that is only a lower bound: %s", said,
				       bill->available ? bill->missing : bill->unavailable);
		return GATE_UNPROVEN;
	}
	*why = g_steal_pointer(&said);
	return GATE_PASSED;
}
