// SPDX-License-Identifier: GPL-2.0
#include "calibrate/trial.h"

#include "base/clock.h"
#include "base/stats.h"
#include "calibrate/trial_bench.h"
#include "counters/listener.h"

#include <errno.h>
#include <math.h>
#include <sched.h>

/* A whole number of scheduler ticks at any usual HZ. */
#define LONG_LAP_NS (20 * NS_PER_MS)
#define SPIN_LAP_NS (5 * NS_PER_MS)
#define STEP_LAP_NS (4 * NS_PER_MS)
/* How long the laps with events may take in all; the bare ones take as long again, twice. */
#define SPIN_LAPS_NS (40 * NS_PER_MS)
#define LONG_LAPS_NS (120 * NS_PER_MS)
#define STEP_LAPS_NS (48 * NS_PER_MS)
#define WARM_UP_NS (300 * NS_PER_US)
#define MIN_LAPS 3
/* Laps that agree this closely need no more company. */
#define AGREEMENT 0.005
/* A step of LOOP_SWITCH is two context switches. */
#define HALVES_PER_STEP 4
#define INTERVAL_95 1.96
/* From a median absolute deviation to the 95% interval of a median, before the root of n. */
#define MAD_TO_INTERVAL (1.4826 * 1.2533 * INTERVAL_95)

/* The laps with events. Their values are per step, or per gap that held a sample. */
struct findings {
	struct laps laps;
	/* Per operation: how many steps or gaps, and how much of the cost is known. */
	double units[TRIAL_MAX_LAPS], explained_ns[TRIAL_MAX_LAPS], measured_ns[TRIAL_MAX_LAPS];
};

/* Their cost comes with the tick. */
static bool needs_long_laps(const struct loop *loop)
{
	return loop->kind == LOOP_FORK || loop->kind == LOOP_COMPUTE;
}

static uint64_t lap_ns(const struct loop *loop)
{
	if (loop->kind == LOOP_SPIN)
		return SPIN_LAP_NS;
	return needs_long_laps(loop) ? LONG_LAP_NS : STEP_LAP_NS;
}

/* What a fork leaves is freed after a grace period, so its cost takes that long to build up. */
static uint64_t warm_up_ns(const struct loop *loop)
{
	return loop->kind == LOOP_FORK ? 2 * LONG_LAP_NS : WARM_UP_NS;
}

static size_t max_laps(const struct loop *loop)
{
	if (loop->kind == LOOP_SPIN)
		return SPIN_LAPS_NS / SPIN_LAP_NS;
	return needs_long_laps(loop) ? LONG_LAPS_NS / LONG_LAP_NS : STEP_LAPS_NS / STEP_LAP_NS;
}

G_STATIC_ASSERT(STEP_LAPS_NS / STEP_LAP_NS <= TRIAL_MAX_LAPS);

static bool laps_agree(const struct laps *laps, double tolerance)
{
	struct summary summary = stats_summarize(laps->value_ns, laps->count);

	return laps->count >= MIN_LAPS && summary.max - summary.min <= tolerance * summary.median;
}

struct measurement trial_middle(const double *values, size_t count)
{
	struct summary summary = stats_summarize(values, count);

	return (struct measurement){ summary.median,
				     MAD_TO_INTERVAL * summary.mad / sqrt((double)count), false };
}

static bool time_bare(struct loop *loop, struct laps *laps, GError **error)
{
	struct lap lap;

	if (!loop_run(loop, warm_up_ns(loop), &lap, error))
		return false;
	for (size_t i = 0; i < max_laps(loop) && !laps_agree(laps, AGREEMENT); i++) {
		if (!loop_run(loop, lap_ns(loop), &lap, error))
			return false;
		if (isfinite(lap.step_ns))
			laps->value_ns[laps->count++] = lap.step_ns;
	}
	return true;
}

/* A part of a trial, and what it needs and gives. */
struct phase {
	bool (*run)(struct phase *phase);
	struct trial *trial;
	struct laps *laps;
	const struct calibration *prices;
	struct findings *findings;
	struct usage_note *seen;
	GError **error;
};

static gpointer run_phase(gpointer data)
{
	struct phase *phase = data;

	/* Descriptors that threads share are slower to use than most programs' are. */
	unshare(CLONE_FILES);
	return GINT_TO_POINTER(phase->run(phase));
}

/* A thread that has had events keeps an empty context, which slows each switch and fork. */
static bool in_fresh_thread(struct phase *phase)
{
	g_autoptr(GError) cause = NULL;
	GThread *thread = g_thread_try_new("trial", run_phase, phase, &cause);

	if (!thread)
		return fail(phase->error, EAGAIN, "%s", cause->message);
	return g_thread_join(thread);
}

static bool bare_phase(struct phase *phase)
{
	struct loop *loop = &phase->trial->loop;
	bool timed;

	loop->counter_fd = -1;
	timed = loop_begin(loop, phase->error) && time_bare(loop, phase->laps, phase->error);
	loop_end(loop);
	return timed;
}

bool trial_time_bare(struct trial *trial, struct laps *laps, GError **error)
{
	laps->count = 0;
	return in_fresh_thread(&(struct phase){ bare_phase, trial, .laps = laps, .error = error });
}

static double outermost(const struct perf_overhead_entry *entry)
{
	return (double)entry->count - (double)entry->nested;
}

/* A gap that holds a sample holds no other work, though the lap may have had some. */
static bool is_timed(const struct trial *trial, unsigned int kind)
{
	return trial->loop.kind != LOOP_SPIN || kind == trial->kind ||
	       kind == PERF_UNWIND_OVERHEAD ||
	       (kind == PERF_TIMER_OVERHEAD && trial->kind == PERF_DEFERRED_OVERHEAD);
}

static double explained_ns(const struct trial *trial, const struct overhead_totals *heard,
			   const struct calibration *prices)
{
	double ns = 0;

	for (unsigned int kind = 0; kind < NR_KINDS; kind++) {
		if (!is_timed(trial, kind))
			continue;
		ns += (double)heard->entries[kind].time;
		if (kind != trial->kind && !isnan(prices->unseen[kind].ns))
			ns += outermost(&heard->entries[kind]) * prices->unseen[kind].ns;
	}
	return ns;
}

static double operations_in(const struct trial *trial, const struct lap *lap,
			    const struct overhead_totals *heard)
{
	if (trial->bystanding)
		return HALVES_PER_STEP * lap->steps;
	if (trial->listen)
		return outermost(&heard->entries[trial->kind]);
	return trial->loop.kind == LOOP_SPIN ? 1 : lap->steps;
}

static bool hear(const struct trial *trial, const struct bench *bench,
		 struct overhead_totals *totals, GError **error)
{
	*totals = (struct overhead_totals){ 0 };
	return !trial->listen || listener_read(bench->first->fd, -1, totals, error);
}

static bool time_lap(struct trial *trial, struct bench *bench, const struct calibration *prices,
		     struct findings *findings, GError **error)
{
	size_t i = findings->laps.count;
	struct overhead_totals before, heard;
	bool spins = trial->loop.kind == LOOP_SPIN;
	double gap_ns, operations, units;
	struct lap lap;

	if (!hear(trial, bench, &before, error) ||
	    !loop_run(&trial->loop, lap_ns(&trial->loop), &lap, error) ||
	    !hear(trial, bench, &heard, error))
		return false;
	overhead_subtract(&heard, &before);
	gap_ns = bench_drain(bench, &lap);
	operations = operations_in(trial, &lap, &heard);
	units = spins ? operations : lap.steps;
	findings->laps.value_ns[i] = spins ? gap_ns : lap.step_ns;
	findings->units[i] = units / operations;
	findings->explained_ns[i] = explained_ns(trial, &heard, prices) / operations;
	findings->measured_ns[i] = (double)heard.entries[trial->kind].time / operations;
	findings->laps.count += operations > 0 && isfinite(findings->laps.value_ns[i]);
	return true;
}

static bool time_laps(struct trial *trial, struct bench *bench, const struct calibration *prices,
		      struct findings *findings, GError **error)
{
	struct lap lap;

	if (!loop_run(&trial->loop, warm_up_ns(&trial->loop), &lap, error))
		return false;
	bench_drain(bench, &lap);
	for (size_t i = 0; i < max_laps(&trial->loop); i++) {
		if (!time_lap(trial, bench, prices, findings, error))
			return false;

		if (laps_agree(&findings->laps, AGREEMENT))
			break;
	}
	return findings->laps.count || fail(error, ENODATA, "the loop met no such operation");
}

static bool events_phase(struct phase *phase)
{
	struct trial *trial = phase->trial;
	struct bench bench = { 0 };
	bool timed = bench_open(trial, &bench, phase->error);

	if (timed) {
		trial->loop.counter_fd = bench.first->fd;
		timed = loop_begin(&trial->loop, phase->error) &&
			time_laps(trial, &bench, phase->prices, phase->findings, phase->error);
		loop_end(&trial->loop);
	}
	*phase->seen = bench.usage.note;
	bench_close(&bench);
	return timed;
}

/* The kernel frees what forks leave in bursts, which are part of the cost and no outliers. */
static struct measurement typical(const struct trial *trial, const double *values, size_t count)
{
	struct summary summary = stats_summarize(values, count);

	if (trial->loop.kind != LOOP_FORK || count < MIN_LAPS)
		return trial_middle(values, count);
	return (struct measurement){ summary.mean, INTERVAL_95 * summary.mean_error, false };
}

/* A change between the laps before and after is doubt about those in between. */
static struct measurement bare_value(const struct trial *trial, const struct laps *before,
				     const struct laps *after, bool *drifted)
{
	struct measurement first = typical(trial, before->value_ns, before->count);
	struct measurement second =
		after->count ? typical(trial, after->value_ns, after->count) : first;

	*drifted = fabs(first.ns - second.ns) >
		   first.spread_ns + second.spread_ns + AGREEMENT * first.ns;
	return (struct measurement){
		.ns = (first.ns + second.ns) / 2,
		.spread_ns = fmax(fmax(first.spread_ns, second.spread_ns),
				  fabs(first.ns - second.ns) / 2),
	};
}

static void judge(struct measurement *measurement, double bare_spread_ns, double whole_ns,
		  size_t nr_laps)
{
	measurement->spread_ns = hypot(measurement->spread_ns, bare_spread_ns);
	/* Noise can hide a cost that is small, but none is negative. */
	if (measurement->ns < 0) {
		measurement->spread_ns = fmax(measurement->spread_ns, -measurement->ns);
		measurement->ns = 0;
	}
	measurement->noisy =
		nr_laps < MIN_LAPS || !(measurement->spread_ns <= TRIAL_NOISY_ABOVE * whole_ns);
}

static void conclude(const struct trial *trial, const struct findings *findings,
		     struct measurement bare, struct trial_result *result)
{
	double whole[TRIAL_MAX_LAPS], unseen[TRIAL_MAX_LAPS];
	size_t count = findings->laps.count;
	double bare_spread_ns;

	for (size_t i = 0; i < count; i++) {
		whole[i] = (findings->laps.value_ns[i] - bare.ns) * findings->units[i];
		unseen[i] = whole[i] - findings->explained_ns[i];
	}
	bare_spread_ns = bare.spread_ns * stats_median(findings->units, count);
	result->measured_ns = stats_median(findings->measured_ns, count);
	result->whole = typical(trial, whole, count);
	result->unseen = typical(trial, unseen, count);
	judge(&result->unseen, bare_spread_ns, result->whole.ns, count);
	judge(&result->whole, bare_spread_ns, result->whole.ns, count);
}

bool trial_run(struct trial *trial, const struct calibration *prices, struct trial_result *result,
	       GError **error)
{
	/* A gap is all cost, so a spinning loop has nothing to be compared with. */
	static const struct laps no_gaps = { .count = 1 };
	const struct laps *given = trial->loop.kind == LOOP_SPIN ? &no_gaps : trial->bare;
	struct laps before = { 0 }, after = { 0 };
	struct findings findings = { 0 };
	struct usage_note seen = { 0 };
	double samples;

	if (given)
		before = *given;
	else if (!trial_time_bare(trial, &before, error))
		return false;
	if (!in_fresh_thread(
		    &(struct phase){ events_phase, trial, NULL, prices, &findings, &seen, error }))
		return false;
	if (!given && !trial_time_bare(trial, &after, error))
		return false;
	if (!before.count)
		return fail(error, EBUSY, "the loop was preempted all the time");
	conclude(trial, &findings, bare_value(trial, &before, &after, &result->drifted), result);
	samples = fmax((double)seen.samples[SOURCE_TIMER], 1);
	result->chains = (double)seen.chains / samples;
	result->frames = (double)seen.frames / samples;
	result->stack_kib = (double)seen.stack_bytes / samples / 1024;
	return true;
}
