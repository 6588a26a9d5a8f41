// SPDX-License-Identifier: GPL-2.0
#include "calibrate/calibrate_session.h"

#include "base/clock.h"
#include "base/stats.h"
#include "counters/counters.h"
#include "symbols/unwind.h"

#include <math.h>

/* About the default rate, and out of step with the scheduler's tick. */
#define SAMPLE_PERIOD_NS 251003

#define USUAL_FRAMES 16
#define USUAL_STACK_KIB 4
#define DEEP_FRAMES 96
#define SMALL_STACK_BYTES 256
#define LARGE_STACK_BYTES 8192
#define STACK_FRAME_BYTES 1024
#define MIN_PASSES 2
#define MAX_PASSES 7
/* Passes that agree this closely on a sample's cost need no more company. */
#define PASS_AGREEMENT 0.005

static struct perf_event_attr *add_timer(struct trial *trial)
{
	return trial_add_sampler(trial, PERF_TYPE_SOFTWARE, PERF_COUNT_SW_CPU_CLOCK,
				 SAMPLE_PERIOD_NS);
}

/* Fits a line through the cost of a sample with @little of something, and one with @much. */
static void fit(struct session *session, struct measurement small, double little,
		struct measurement large, double much, enum whole_cost fixed, enum whole_cost each)
{
	struct measurement *whole = session->calibration->whole;

	whole[each] = measurement_difference(large, small, much - little);
	large.ns -= whole[each].ns * much;
	whole[fixed] = measurement_difference(large, whole[WHOLE_TIMER_SAMPLE], 1);
}

static struct trial_result sample_chains(struct session *session, unsigned int depth)
{
	struct trial trial = { .loop.depth = depth, .kind = PERF_TIMER_OVERHEAD };

	add_timer(&trial)->sample_type |= PERF_SAMPLE_CALLCHAIN;
	return session_run(session, &trial);
}

static struct trial_result sample_stacks(struct session *session, uint32_t bytes)
{
	struct trial trial = {
		.loop.depth = LARGE_STACK_BYTES / STACK_FRAME_BYTES,
		.loop.frame_bytes = STACK_FRAME_BYTES,
		.kind = PERF_TIMER_OVERHEAD,
	};
	struct perf_event_attr *attr = add_timer(&trial);

	attr->sample_type |= PERF_SAMPLE_CALLCHAIN | PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER;
	attr->exclude_callchain_user = 1;
	attr->sample_regs_user = unwind_register_mask();
	attr->sample_stack_user = bytes;
	return session_run(session, &trial);
}

static void price_unwinding(struct session *session)
{
	struct trial_result small = sample_chains(session, 0);
	struct trial_result large = sample_chains(session, DEEP_FRAMES);

	fit(session, small.whole, small.frames, large.whole, large.frames, WHOLE_CALL_CHAIN,
	    WHOLE_FRAME);
	small = sample_stacks(session, SMALL_STACK_BYTES);
	large = sample_stacks(session, LARGE_STACK_BYTES);
	fit(session, small.whole, small.stack_kib, large.whole, large.stack_kib, WHOLE_STACK_COPY,
	    WHOLE_STACK_KIB);
}

/* 0 if there is no PMU. */
static uint64_t cycles_per_period(void)
{
	struct trial trial = { 0 };
	struct counters *counters;
	struct count count = { 0 };
	struct lap lap;

	trial_add_counter(&trial, PERF_TYPE_HARDWARE, PERF_COUNT_HW_CPU_CYCLES)->read_format =
		COUNTER_READ_FORMAT;
	counters = counters_open(&(struct counters_plan){ .events = trial.events }, NULL);
	if (counters && counters_enable(counters, NULL) &&
	    loop_run(&trial.loop, NS_PER_MS, &lap, NULL))
		counter_read(counters->all->pdata[0], &count, NULL);
	g_clear_pointer(&counters, counters_close);
	g_ptr_array_unref(trial.events);
	return count.running_ns ? count.value * SAMPLE_PERIOD_NS / count.running_ns : 0;
}

static void price_interrupts(struct session *session, uint64_t pmu_period)
{
	struct trial timer = { .kind = PERF_TIMER_OVERHEAD };
	struct trial pmu = { .kind = PERF_NMI_OVERHEAD };
	struct trial waking = { .kind = PERF_DEFERRED_OVERHEAD };
	struct measurement *whole = session->calibration->whole;

	if (pmu_period) {
		trial_add_sampler(&pmu, PERF_TYPE_HARDWARE, PERF_COUNT_HW_CPU_CYCLES, pmu_period);
		whole[WHOLE_PMU_SAMPLE] = session_price(session, &pmu);
	}
	add_timer(&timer);
	whole[WHOLE_TIMER_SAMPLE] = session_price(session, &timer);
	if (session->listen) {
		add_timer(&waking)->wakeup_events = 1;
		session_price(session, &waking);
	}
}

/* The middle one of each figure of @passes. It is noisy if they disagree by much of @scale_ns. */
static struct measurement middle_of_passes(const struct measurement *passes, size_t nr_passes,
					   double scale_ns)
{
	double values[MAX_PASSES], spreads[MAX_PASSES];
	struct measurement middle;
	size_t count = 0, noisy = 0;

	for (size_t i = 0; i < nr_passes; i++) {
		if (isnan(passes[i].ns))
			continue;
		values[count] = passes[i].ns;
		spreads[count++] = passes[i].spread_ns;
		noisy += passes[i].noisy;
	}
	if (!count)
		return passes[0];
	middle = trial_middle(values, count);
	middle.spread_ns =
		hypot(middle.spread_ns, stats_median(spreads, count) / sqrt((double)count));
	middle.noisy = 2 * noisy > count || middle.spread_ns > TRIAL_NOISY_ABOVE * scale_ns;
	return middle;
}

/*
 * Under a hypervisor, what an interrupt costs wanders from second to second. So the trials of
 * sampling take short turns, and the spread of the passes is part of each figure's.
 */
void price_sampling(struct session *session)
{
	struct calibration *calibration = session->calibration;
	struct measurement *whole = calibration->whole, *unseen = calibration->unseen;
	const struct {
		struct measurement *figure;
		/* How many of it a sample may hold. */
		double per_sample;
	} figures[] = {
		{ &whole[WHOLE_TIMER_SAMPLE], 1 },
		{ &whole[WHOLE_PMU_SAMPLE], 1 },
		{ &whole[WHOLE_CALL_CHAIN], 1 },
		{ &whole[WHOLE_FRAME], USUAL_FRAMES },
		{ &whole[WHOLE_STACK_COPY], 1 },
		{ &whole[WHOLE_STACK_KIB], USUAL_STACK_KIB },
		{ &unseen[PERF_TIMER_OVERHEAD], 1 },
		{ &unseen[PERF_NMI_OVERHEAD], 1 },
		{ &unseen[PERF_DEFERRED_OVERHEAD], 1 },
	};
	struct measurement passes[G_N_ELEMENTS(figures)][MAX_PASSES];
	uint64_t pmu_period = cycles_per_period();
	struct summary samples = { 0 };
	double sample_ns[MAX_PASSES];
	size_t count = 0;

	while (count < MIN_PASSES ||
	       (count < MAX_PASSES &&
		samples.max - samples.min > PASS_AGREEMENT * samples.median)) {
		price_interrupts(session, pmu_period);
		price_unwinding(session);
		for (size_t i = 0; i < G_N_ELEMENTS(figures); i++)
			passes[i][count] = *figures[i].figure;
		sample_ns[count++] = fmax(whole[WHOLE_TIMER_SAMPLE].ns, 0);
		samples = stats_summarize(sample_ns, count);
	}
	for (size_t i = 0; i < G_N_ELEMENTS(figures); i++)
		*figures[i].figure = middle_of_passes(
			passes[i], count,
			fmax(samples.median / figures[i].per_sample, passes[i][0].ns));
}
