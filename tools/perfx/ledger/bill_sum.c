// SPDX-License-Identifier: GPL-2.0
#include "ledger/bill_sum.h"

#include "ledger/numbers.h"
#include "ledger/payers.h"
#include "ledger/stalls.h"
#include "ledger/timeline.h"

static void add_known(double *sum, double more)
{
	if (!isnan(more))
		*sum = or_zero(*sum) + more;
}

static void add_kind(struct bill_kind *sum, const struct bill_kind *more)
{
	add_known(&sum->count, more->count);
	add_known(&sum->time_ns, more->time_ns);
	add_known(&sum->estimated_ns, more->estimated_ns);
	add_known(&sum->foreign_ns, more->foreign_ns);
	add_known(&sum->listening_ns, more->listening_ns);
	add_known(&sum->listening_estimated_ns, more->listening_estimated_ns);
	add_known(&sum->extrapolated, more->extrapolated);
	sum->max_ns = fmax(sum->max_ns, more->max_ns);
}

/* A workload that slept through a whole file has no denominator, and that is 0, not unknown. */
static double denominator_of(const struct bill_cost *cost, double samples)
{
	return samples == 0 ? or_zero(cost->denominator_ns) : cost->denominator_ns;
}

/* Returns the percentage if the true total is @ns. A workload's denominator lacks the stalls. */
static double percent_if(const struct bill_cost *cost, enum bill_scope scope, double ns)
{
	double whole_ns = cost->denominator_ns + (scope == SCOPE_CPUS ? 0 : cost->total_ns - ns);

	return whole_ns > 0 ? 100 * ns / whole_ns : NAN;
}

static void add_cost(struct bill_cost *sum, double sum_samples, const struct bill_cost *more,
		     double more_samples, enum bill_scope scope)
{
	double whole_ns = denominator_of(sum, sum_samples) + denominator_of(more, more_samples);

	add_known(&sum->total_ns, more->total_ns);
	add_known(&sum->measured_ns, more->measured_ns);
	add_known(&sum->estimated_ns, more->estimated_ns);
	add_known(&sum->recorder_ns, more->recorder_ns);
	add_known(&sum->listening_ns, more->listening_ns);
	add_known(&sum->sampling_ns, more->sampling_ns);
	add_known(&sum->low_ns, more->low_ns);
	sum->high_ns += more->high_ns;
	sum->busy_ns += more->busy_ns;
	for (unsigned int kind = 0; kind < NR_KINDS; kind++)
		add_kind(&sum->kinds[kind], &more->kinds[kind]);
	sum->denominator_ns = whole_ns > 0 ? whole_ns : NAN;
	sum->percent = percent_if(sum, scope, sum->total_ns);
	sum->low_percent = percent_if(sum, scope, sum->low_ns);
	sum->high_percent = percent_if(sum, scope, sum->high_ns);
	sum->busy_percent = sum->busy_ns > 0 ? 100 * sum->total_ns / sum->busy_ns : NAN;
}

static void add_cpus(struct bill *sum, const struct bill *next)
{
	struct bill_cpu *cpus = g_new(struct bill_cpu, sum->nr_cpus + next->nr_cpus);
	size_t count = 0, ours = 0, theirs = 0;

	for (sum->worst_cpu = NULL; ours < sum->nr_cpus || theirs < next->nr_cpus; count++) {
		int our_number = ours < sum->nr_cpus ? sum->cpus[ours].cpu : INT_MAX;
		int their_number = theirs < next->nr_cpus ? next->cpus[theirs].cpu : INT_MAX;
		struct bill_cpu *cpu = &cpus[count];

		*cpu = our_number <= their_number ? sum->cpus[ours++] : next->cpus[theirs++];
		if (our_number == their_number) {
			const struct bill_cpu *more = &next->cpus[theirs++];

			add_cost(&cpu->cost, cpu->samples, &more->cost, more->samples, sum->scope);
			cpu->offline_ns += more->offline_ns;
			cpu->samples += more->samples;
		}
		if (sum->scope == SCOPE_CPUS && !isnan(cpu->cost.percent) &&
		    (!sum->worst_cpu || cpu->cost.percent > sum->worst_cpu->cost.percent))
			sum->worst_cpu = cpu;
	}
	g_free(sum->cpus);
	sum->cpus = cpus;
	sum->nr_cpus = count;
}

/* Returns @offset_ns after the start of @bill, as an offset from @begin. */
static double since(uint64_t begin, const struct bill *bill, double offset_ns)
{
	return offset_ns + (double)(bill->begin - MIN(bill->begin, begin));
}

static void add_stalls(struct bill *sum, const struct bill *next, uint64_t begin)
{
	struct bill_stalls *stalls = &sum->stalls;

	stalls->worst_at_ns = since(begin, sum, stalls->worst_at_ns);
	if (next->stalls.worst_ns > or_zero(stalls->worst_ns)) {
		stalls->worst_ns = next->stalls.worst_ns;
		stalls->worst_under_ns = next->stalls.worst_under_ns;
		stalls->worst_at_ns = since(begin, next, next->stalls.worst_at_ns);
		stalls->worst_cpu = next->stalls.worst_cpu;
		stalls->worst_kind = next->stalls.worst_kind;
	}
	for (unsigned int i = 0; i < NR_BUCKETS; i++)
		add_known(&stalls->buckets[i], next->stalls.buckets[i]);
	stalls_fill_quantiles(stalls);
}

static void add_losses(struct bill *sum, const struct bill *next, uint64_t begin)
{
	GArray *losses = sum->trust.losses;

	for (guint i = 0; i < losses->len; i++) {
		struct bill_loss *loss = &g_array_index(losses, struct bill_loss, i);

		loss->first_at_ns = since(begin, sum, loss->first_at_ns);
		loss->last_at_ns = since(begin, sum, loss->last_at_ns);
	}
	for (guint i = 0, at = 0; i < next->trust.losses->len; i++) {
		const struct bill_loss *more =
			&g_array_index(next->trust.losses, struct bill_loss, i);
		const struct bill_loss none = { more->cpu, 0, NAN, NAN };
		struct bill_loss *loss;

		while (at < losses->len &&
		       g_array_index(losses, struct bill_loss, at).cpu < more->cpu)
			at++;
		if (at == losses->len ||
		    g_array_index(losses, struct bill_loss, at).cpu > more->cpu)
			g_array_insert_val(losses, at, none);
		loss = &g_array_index(losses, struct bill_loss, at);
		loss->records += more->records;
		loss->first_at_ns = fmin(loss->first_at_ns, since(begin, next, more->first_at_ns));
		loss->last_at_ns = fmax(loss->last_at_ns, since(begin, next, more->last_at_ns));
	}
}

/* An event's running share is the mean by elapsed time. Where it is not listed, that is 100%. */
static void add_multiplexed(struct bill *sum, const struct bill *next)
{
	double weight =
		fraction(or_zero(next->elapsed_ns), or_zero(sum->elapsed_ns) + next->elapsed_ns);
	GArray *events = sum->trust.multiplexed;
	guint known = events->len;
	g_autofree bool *matched = g_new0(bool, known + 1);

	for (guint i = 0; i < known; i++) {
		double *percent =
			&g_array_index(events, struct bill_multiplexed_event, i).running_percent;

		*percent += (100 - *percent) * weight;
	}
	for (guint i = 0; i < next->trust.multiplexed->len; i++) {
		const struct bill_multiplexed_event *more =
			&g_array_index(next->trust.multiplexed, struct bill_multiplexed_event, i);
		guint at = 0;

		while (at < known &&
		       (matched[at] ||
			!g_str_equal(g_array_index(events, struct bill_multiplexed_event, at).name,
				     more->name)))
			at++;
		matched[at] = true;
		if (at == known) {
			const struct bill_multiplexed_event fresh = { g_strdup(more->name), 100 };

			at = g_array_append_val(events, fresh)->len - 1;
		}
		g_array_index(events, struct bill_multiplexed_event, at).running_percent -=
			(100 - more->running_percent) * weight;
	}
}

static void add_trust(struct bill *sum, const struct bill *next, uint64_t begin)
{
	struct bill_trust *trust = &sum->trust;

	trust->rings_had_room = (trust->rings_had_room || next->trust.rings_had_room) &&
				(trust->rings_had_room || !trust->losses->len) &&
				(next->trust.rings_had_room || !next->trust.losses->len);
	add_losses(sum, next, begin);
	add_multiplexed(sum, next);
	trust->lost_records += next->trust.lost_records;
	trust->pages_needed = MAX(trust->pages_needed, next->trust.pages_needed);
	trust->throttles += next->trust.throttles;
	trust->throttled_ns += next->trust.throttled_ns;
	if (isnan(trust->ceiling_before_hz))
		trust->ceiling_before_hz = next->trust.ceiling_before_hz;
	if (!isnan(next->trust.ceiling_after_hz))
		trust->ceiling_after_hz = next->trust.ceiling_after_hz;
}

static int cheapest_first(const void *a, const void *b)
{
	const struct bill_advice *left = a, *right = b;

	return (left->predicted_ns > right->predicted_ns) -
	       (left->predicted_ns < right->predicted_ns);
}

/* A change is taken to save nothing in a recording whose bill does not advise it. */
static void add_advice(struct bill *sum, const struct bill *next)
{
	struct bill_advice all[2 * BILL_MAX_ADVICE];
	size_t count = sum->nr_advice;

	for (size_t i = 0; i < count; i++) {
		all[i] = sum->advice[i];
		all[i].predicted_ns += or_zero(next->cost.total_ns);
	}
	for (size_t i = 0; i < next->nr_advice; i++) {
		const struct bill_advice *more = &next->advice[i];
		size_t at = 0;

		while (at < count && !g_str_equal(all[at].change, more->change))
			at++;
		if (at == count)
			all[count++] = (struct bill_advice){ .topic = more->topic,
							     .reason = g_strdup(more->reason),
							     .change = g_strdup(more->change),
							     .predicted_ns = sum->cost.total_ns };
		all[at].predicted_ns -= next->cost.total_ns - more->predicted_ns;
	}
	qsort(all, count, sizeof(*all), cheapest_first);
	sum->nr_advice = 0;
	for (size_t i = 0; i < count; i++) {
		all[i].predicted_percent = 100 * all[i].predicted_ns / sum->cost.denominator_ns;
		if (i < BILL_MAX_ADVICE &&
		    all[i].predicted_percent <= (1 - BILL_MIN_SAVING) * sum->cost.percent) {
			sum->advice[sum->nr_advice++] = all[i];
		} else {
			g_free(all[i].reason);
			g_free(all[i].change);
		}
	}
}

/* One reason for each topic is enough to say that the sum cannot be trusted. */
static void add_inconsistency(struct bill *sum, const char *topic, const char *reason)
{
	struct bill_inconsistency found = { topic, NULL };

	for (guint i = 0; i < sum->inconsistencies->len; i++) {
		if (g_str_equal(
			    g_array_index(sum->inconsistencies, struct bill_inconsistency, i).topic,
			    topic))
			return;
	}
	found.reason = g_strdup(reason);
	g_array_append_val(sum->inconsistencies, found);
}

static void add_standing(struct bill *sum, const struct bill *next)
{
	for (guint i = 0; i < next->inconsistencies->len; i++) {
		const struct bill_inconsistency *found =
			&g_array_index(next->inconsistencies, struct bill_inconsistency, i);

		add_inconsistency(sum, found->topic, found->reason);
	}
	if (!sum->available && next->available) {
		g_clear_pointer(&sum->unavailable, g_free);
		sum->source = next->source;
	}
	if (sum->available != next->available) {
		g_free(sum->missing);
		sum->missing = g_strdup("only some of the recordings have the kernel's figures");
	} else if (!sum->missing) {
		sum->missing = g_strdup(next->missing);
	}
	sum->available |= next->available;
	sum->lower_bound |= next->lower_bound;
	sum->calibrated |= next->calibrated;
	sum->complete &= next->complete;
}

void bill_add(struct bill *sum, const struct bill *next)
{
	uint64_t begin = sum->begin && next->begin ? MIN(sum->begin, next->begin)
						   : MAX(sum->begin, next->begin);
	struct bill_cost more = next->cost;
	double samples = next->samples;

	if (!g_str_equal(sum->denominator, next->denominator)) {
		add_inconsistency(
			sum, "scopes_differ",
			"some of the recordings are of CPUs and some of tasks, so there is no common percentage");
		more.denominator_ns = samples = NAN;
	}
	add_standing(sum, next);
	add_cost(&sum->cost, sum->samples, &more, samples, sum->scope);
	add_cpus(sum, next);
	add_stalls(sum, next, begin);
	add_trust(sum, next, begin);
	add_advice(sum, next);
	payers_add_bill(sum, next);
	timeline_add_bill(&sum->timeline, &next->timeline);
	add_known(&sum->estimated_spread_ns, next->estimated_spread_ns);
	add_known(&sum->foreign_ns, next->foreign_ns);
	sum->own_ns = sum->cost.total_ns - sum->foreign_ns;
	add_known(&sum->setup_ns, next->setup_ns);
	add_known(&sum->finish_ns, next->finish_ns);
	add_known(&sum->outside_scope_ns, next->outside_scope_ns);
	add_known(&sum->elapsed_ns, next->elapsed_ns);
	add_known(&sum->paused_ns, next->paused_ns);
	add_known(&sum->paused_cost_ns, next->paused_cost_ns);
	sum->samples += samples;
	sum->bytes += next->bytes;
	sum->begin = begin;
}
