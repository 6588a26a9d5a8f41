// SPDX-License-Identifier: GPL-2.0
#include "record/steering.h"

#include "base/clock.h"
#include "base/units.h"
#include "counters/listener.h"
#include "meter/calibration_store.h"
#include "perfdata/carrier.h"
#include "perfdata/rate_change.h"
#include "record/budget.h"
#include "record/sampling.h"

#include <errno.h>
#include <math.h>
#include <sys/ioctl.h>

/* A smaller change is not worth interrupting every CPU for. */
#define LEAST_CHANGE 1.06
#define LEAST_SCALE 1e-6
/* How long the cost must stay over the budget before the user hears of it. */
#define PATIENCE_NS ((double)NS_PER_S)
/* For a rate that is chosen before any call chain has been seen. */
#define ASSUMED_FRAMES 32

/* What must keep the budget: the workload, or one CPU. */
struct payer {
	struct budget budget;
	/* Its cost when the present second of its denominator began, and now; the seconds before.
	 */
	struct bill_cost second_began, latest;
	unsigned int seconds;
};

struct steering {
	double share;
	/* The fraction of the asked rates that is in force. */
	double scale;
	bool can_steer;
	/* Some steered event is a tracepoint or the like: the bill cannot tell its samples from its
	 * hits. */
	bool steers_hits;
	bool has_complained;
	/* From a CPU, or -1 for the workload, to its struct payer. */
	GHashTable *payers;
};

static double known_ns(const struct calibration *calibration, enum whole_cost cost)
{
	return fmax(calibration->whole[cost].ns, 0);
}

static double sample_cost_ns(const struct calibration *known, const struct perf_event_attr *attr)
{
	/* cycles may yet turn into cpu-clock. */
	double cost = fmax(known_ns(known, WHOLE_TIMER_SAMPLE), known_ns(known, WHOLE_PMU_SAMPLE));

	if (attr->sample_type & PERF_SAMPLE_CALLCHAIN)
		cost += known_ns(known, WHOLE_CALL_CHAIN) +
			known_ns(known, WHOLE_FRAME) * ASSUMED_FRAMES;
	/* Writing the copy to the file costs about as much again. */
	if (attr->sample_type & PERF_SAMPLE_STACK_USER)
		cost += 2 * (known_ns(known, WHOLE_STACK_COPY) +
			     known_ns(known, WHOLE_STACK_KIB) * attr->sample_stack_user / 1024);
	return cost;
}

/* 0 if it depends on the workload. */
static double samples_per_second(const struct perf_event_attr *attr)
{
	if (attr->freq)
		return (double)attr->sample_freq;
	if (event_is_clock(attr) && attr->sample_period)
		return (double)NS_PER_S / (double)attr->sample_period;
	return 0;
}

static uint64_t scaled_rate(uint64_t rate, bool is_frequency, double scale)
{
	double scaled = is_frequency ? (double)rate * scale : (double)rate / scale;

	return (uint64_t)fmin(fmax(round(scaled), 1), (double)(INT64_MAX / 2));
}

static void choose_once(struct steering *steering, GPtrArray *events, GPtrArray *notes)
{
	struct calibration calibration;
	double share = 0, scale, rate = 0;

	if (!calibration_load(&calibration, NULL))
		calibration_init(&calibration);
	for (guint i = 0; i < events->len; i++) {
		const struct perf_event_attr *attr = &((struct event *)events->pdata[i])->attr;

		share += samples_per_second(attr) * sample_cost_ns(&calibration, attr) / NS_PER_S;
	}
	scale = fmin(BUDGET_AIM * steering->share / share, 1);
	for (guint i = 0; i < events->len; i++) {
		struct perf_event_attr *attr = &((struct event *)events->pdata[i])->attr;

		if (samples_per_second(attr) > 0)
			attr->sample_period = scaled_rate(attr->sample_period, attr->freq, scale);
		rate += samples_per_second(attr);
	}
	if (share > 0)
		g_ptr_array_add(
			notes, g_strdup_printf("without the overhead series the rate cannot be "
					       "steered, so the calibration has set it once: %s Hz",
					       format_count((uint64_t)rate).text));
	else
		g_ptr_array_add(notes, g_strdup("without the overhead series the rate cannot be "
						"steered, and these events' cost cannot be "
						"foreseen: the budget is only watched"));
}

static bool is_steered_by_hits(const struct perf_event_attr *attr)
{
	return sampling_is_steerable(attr) && sampling_counts_hits(attr);
}

struct steering *steering_new(double percent, GPtrArray *events, GPtrArray *notes)
{
	struct steering *steering = g_new0(struct steering, 1);

	steering->share = percent / 100;
	steering->scale = 1;
	steering->payers = g_hash_table_new_full(NULL, NULL, NULL, g_free);
	steering->can_steer = listener_kernel_fits(NULL);
	for (guint i = 0; i < events->len; i++)
		steering->steers_hits |=
			is_steered_by_hits(&((struct event *)events->pdata[i])->attr);
	if (!steering->can_steer)
		choose_once(steering, events, notes);
	return steering;
}

uint64_t steering_step_ns(const struct steering *steering)
{
	return steering->can_steer ? budget_step_ns(steering->share) : NS_PER_S;
}

static struct perf_event_rate rate_for(const struct perf_event_attr *attr, double scale)
{
	/* A clock's period is finer than its frequency, and goes under 1 Hz. */
	if (event_is_clock(attr) && attr->freq)
		return (struct perf_event_rate){
			.value = scaled_rate(NS_PER_S / attr->sample_freq, false, scale),
		};
	return (struct perf_event_rate){
		.value = scaled_rate(attr->sample_period, attr->freq, scale),
		.flags = attr->freq ? PERF_RATE_FREQ : 0,
	};
}

/* The file leaves out the events that could not be opened. */
static uint32_t position_in_file(const struct counters *counters, const struct counter *counter)
{
	uint32_t position = 0;

	for (guint i = 0; i < counter->index; i++)
		position += !((const struct event *)counters->plan.events->pdata[i])->unsupported;
	return position;
}

static void set_rates(const struct steering *steering, const struct counters *counters,
		      GByteArray *records)
{
	g_autofree bool *recorded = g_new0(bool, counters->plan.events->len);

	for (guint i = 0; i < counters->all->len; i++) {
		const struct counter *counter = counters->all->pdata[i];
		const struct perf_event_attr *attr = &counter->event->attr;
		struct perf_event_rate rate;
		struct rate_change change;

		if (counter->retired || !sampling_is_steerable(attr))
			continue;
		rate = rate_for(attr, steering->scale);
		/* If the kernel refuses, the cost shows it, and watch() tells. */
		if (ioctl(counter->fd, PERF_EVENT_IOC_RATE, &rate) || recorded[counter->index])
			continue;
		recorded[counter->index] = true;
		change = (struct rate_change){ clock_ns(attr->clockid), rate.value,
					       position_in_file(counters, counter),
					       rate.flags & PERF_RATE_FREQ };
		carrier_append(records, CARRIER_RATE_CHANGE, 1, &change, sizeof(change));
	}
}

void steering_repeat(struct steering *steering, const struct counters *counters,
		     GByteArray *records)
{
	if (steering->scale < 1)
		set_rates(steering, counters, records);
}

/* Of those that a lower rate leaves. */
static const char *largest_part(const struct bill_cost *now, const struct bill_cost *before)
{
	double most = now->recorder_ns - before->recorder_ns;
	const char *name = "recorder";

	for (unsigned int kind = 0; kind < NR_KINDS; kind++) {
		double time = now->kinds[kind].time_ns - before->kinds[kind].time_ns;

		if (time > most && kind != PERF_NMI_OVERHEAD && kind != PERF_TIMER_OVERHEAD) {
			most = time;
			name = overhead_kind_name(kind);
		}
	}
	return name;
}

static char *complaint(const struct steering *steering, const char *part, double share)
{
	if (!steering->can_steer)
		return g_strdup_printf("the cost is %s, over the budget, and this kernel cannot "
				       "change the rate while recording",
				       format_percent(100 * share).text);
	return g_strdup_printf("the cost is %s, over the budget, and lowering the sampling rate "
			       "cannot help: the largest part is '%s'",
			       format_percent(100 * share).text, part);
}

/* Says once that a whole second was over the budget. The first may be, while the rate is found. */
static void watch(struct steering *steering, struct payer *payer, GPtrArray *notes)
{
	const struct bill_cost *now = &payer->latest, *before = &payer->second_began;
	double passed = now->denominator_ns - before->denominator_ns;
	double share = (now->total_ns - before->total_ns) / passed;
	double fixed = share - (now->sampling_ns - before->sampling_ns) / passed;

	if (!steering->has_complained && share > steering->share &&
	    (!steering->can_steer || fixed > BUDGET_AIM * steering->share || payer->seconds)) {
		g_ptr_array_add(notes, complaint(steering, largest_part(now, before), share));
		steering->has_complained = true;
	}
	payer->second_began = *now;
	payer->seconds++;
}

static double scale_for(struct steering *steering, const struct drain *drain, int cpu,
			double samples, GPtrArray *notes)
{
	struct payer *payer = g_hash_table_lookup(steering->payers, GINT_TO_POINTER(cpu));
	struct budget_reading reading;
	struct bill_cost cost;

	if (!payer) {
		payer = g_new0(struct payer, 1);
		payer->budget.share = steering->share;
		g_hash_table_insert(steering->payers, GINT_TO_POINTER(cpu), payer);
	}
	meter_cost(drain->meter, cpu, &cost);
	/* Taking all of the cost to follow the rate finds the same rate, in more steps. */
	if (steering->steers_hits)
		cost.sampling_ns = cost.total_ns;
	payer->latest = cost;
	if (cost.denominator_ns - payer->second_began.denominator_ns >= PATIENCE_NS)
		watch(steering, payer, notes);
	reading = (struct budget_reading){ cost.total_ns, cost.sampling_ns, cost.denominator_ns,
					   samples };
	return budget_step(&payer->budget, &reading, steering->scale);
}

static double wanted_scale(struct steering *steering, const struct drain *drain,
			   const struct target *target, GPtrArray *notes)
{
	double scale = 1;

	if (!target_is_cpus(target) || target->cgroups)
		return scale_for(steering, drain, -1, (double)drain->samples, notes);
	for (guint i = 0; i < drain->rings->all->len; i++) {
		const struct cpu_ring *ring = drain->rings->all->pdata[i];

		if (!target->cpus || cpus_has(target->cpus, ring->cpu))
			scale = fmin(scale, scale_for(steering, drain, ring->cpu,
						      (double)ring->samples, notes));
	}
	return scale;
}

void steering_step(struct steering *steering, const struct drain *drain,
		   const struct counters *counters, GByteArray *records, GPtrArray *notes)
{
	double scale;

	meter_poll(drain->meter);
	scale = fmax(wanted_scale(steering, drain, counters->plan.target, notes), LEAST_SCALE);
	if (!steering->can_steer)
		return;
	if (scale > steering->scale * LEAST_CHANGE || scale < steering->scale / LEAST_CHANGE ||
	    (scale >= 1 && steering->scale < 1)) {
		steering->scale = scale;
		set_rates(steering, counters, records);
	}
}

void steering_finish(struct steering *steering, GPtrArray *notes)
{
	GHashTableIter payers;
	struct payer *payer;

	g_hash_table_iter_init(&payers, steering->payers);
	while (g_hash_table_iter_next(&payers, NULL, (void **)&payer)) {
		if (!payer->seconds)
			watch(steering, payer, notes);
	}
}

void steering_free(struct steering *steering)
{
	if (!steering)
		return;
	g_hash_table_unref(steering->payers);
	g_free(steering);
}
