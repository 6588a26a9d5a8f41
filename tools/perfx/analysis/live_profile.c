// SPDX-License-Identifier: GPL-2.0
#include "analysis/live_profile.h"

#include "ledger/numbers.h"

struct interval {
	/* Its slices: struct profile. */
	GPtrArray *slices;
	/* When it began, and the run's totals by then. */
	uint64_t begin, samples, lost_records;
	double total_ns, recorder_ns, denominator_ns;
};

struct live_profile {
	struct session *session;
	struct profile_options options;
	unsigned int nr_intervals;
	/* struct interval, oldest first. The last is the one that is going on. */
	GQueue intervals;
	struct profile_sum *sum;
};

static void interval_free(void *data)
{
	g_ptr_array_unref(((struct interval *)data)->slices);
	g_free(data);
}

static struct interval *begin_interval(struct live_profile *live, uint64_t now,
				       const struct bill_cost *cost)
{
	struct interval *interval = g_new(struct interval, 1);

	*interval = (struct interval){
		.slices = g_ptr_array_new_with_free_func((GDestroyNotify)profile_free),
		.begin = now,
		.samples = live->session->totals.samples,
		.lost_records = live->session->totals.lost_records,
		.total_ns = or_zero(cost->total_ns),
		.recorder_ns = or_zero(cost->recorder_ns),
		.denominator_ns = or_zero(cost->denominator_ns),
	};
	g_queue_push_tail(&live->intervals, interval);
	return interval;
}

struct live_profile *live_profile_new(struct session *session,
				      const struct profile_options *options,
				      unsigned int nr_intervals, uint64_t now)
{
	static const struct bill_cost nothing;
	struct live_profile *live = g_new(struct live_profile, 1);

	*live = (struct live_profile){ session, *options, nr_intervals, G_QUEUE_INIT, NULL };
	begin_interval(live, now, &nothing);
	return live;
}

void live_profile_free(struct live_profile *live)
{
	if (!live)
		return;
	profile_sum_free(live->sum);
	g_queue_clear_full(&live->intervals, interval_free);
	session_free(live->session);
	g_free(live);
}

bool live_profile_read(struct live_profile *live, GError **error)
{
	struct interval *current = g_queue_peek_tail(&live->intervals);
	GError *damage = NULL;

	g_ptr_array_add(current->slices, profile_read(live->session, &live->options, &damage));
	if (damage)
		g_propagate_error(error, damage);
	return !damage;
}

struct live_window live_profile_end_interval(struct live_profile *live, uint64_t now,
					     const struct bill_cost *cost)
{
	const struct interval *first, *next;

	if (live->intervals.length > live->nr_intervals)
		interval_free(g_queue_pop_head(&live->intervals));
	profile_sum_free(live->sum);
	live->sum = profile_sum_new(&live->options);
	for (const GList *link = live->intervals.head; link; link = link->next) {
		const GPtrArray *slices = ((const struct interval *)link->data)->slices;

		for (guint i = 0; i < slices->len; i++)
			g_free(profile_sum_add(live->sum, slices->pdata[i]));
	}
	first = g_queue_peek_head(&live->intervals);
	next = begin_interval(live, now, cost);
	return (struct live_window){
		.profile = profile_sum_finish(live->sum),
		.length_ns = (double)(now - first->begin),
		.samples = next->samples - first->samples,
		.lost_records = next->lost_records - first->lost_records,
		.total_ns = cost->total_ns - first->total_ns,
		.recorder_ns = cost->recorder_ns - first->recorder_ns,
		.denominator_ns = cost->denominator_ns - first->denominator_ns,
	};
}
