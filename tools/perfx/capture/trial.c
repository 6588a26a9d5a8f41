// SPDX-License-Identifier: GPL-2.0
#include "capture/trial.h"

#include "base/clock.h"
#include "base/stats.h"
#include "capture/listener.h"
#include "capture/ring.h"
#include "capture/usage.h"

#include <errno.h>
#include <math.h>
#include <sys/mman.h>
#include <unistd.h>

/* A whole number of scheduler ticks at any usual HZ, so that every lap meets as many. */
#define LONG_LAP_NS (20 * NS_PER_MS)
#define SHORT_LAP_NS (2 * NS_PER_MS)
#define WARM_UP_NS (300 * NS_PER_US)
#define MIN_LAPS 3
#define MAX_LONG_LAPS 10
/* Laps that agree this closely need no more company. */
#define AGREEMENT 0.01
/* A figure is noisy if it is less certain than this share of the operation's whole cost. */
#define NOISY_ABOVE 0.25
/* From a median absolute deviation to the 95% interval of a median, before the root of n. */
#define MAD_TO_INTERVAL (1.4826 * 1.2533 * 1.96)
/* What any user may lock: the default of kernel.perf_event_mlock_kb, less the control page. */
#define RING_BYTES (512 * 1024)

/* The events of a trial, while they are open. */
struct bench {
	struct counters *counters;
	const struct counter *first;
	void *mapping;
	size_t mapping_size;
	struct ring ring;
	struct cpu_usage usage;
};

/* The laps with events. */
struct findings {
	struct laps laps;
	double units[TRIAL_MAX_LAPS], operations[TRIAL_MAX_LAPS], explained_ns[TRIAL_MAX_LAPS];
};

/* Interrupts are rare, and a fork leaves work for later ticks. */
static bool needs_long_laps(const struct loop *loop)
{
	return loop->kind == LOOP_SPIN || loop->kind == LOOP_FORK;
}

static uint64_t lap_ns(const struct loop *loop)
{
	return needs_long_laps(loop) ? LONG_LAP_NS : SHORT_LAP_NS;
}

static size_t max_laps(const struct loop *loop)
{
	return needs_long_laps(loop) ? MAX_LONG_LAPS : TRIAL_MAX_LAPS / 2;
}

static bool laps_agree(const struct laps *laps, double tolerance)
{
	struct summary summary = stats_summarize(laps->value_ns, laps->count);

	return laps->count >= MIN_LAPS && summary.max - summary.min <= tolerance * summary.median;
}

static struct measurement middle_of(const double *values, size_t count)
{
	struct summary summary = stats_summarize(values, count);

	return (struct measurement){ summary.median,
				     MAD_TO_INTERVAL * summary.mad / sqrt((double)count), false };
}

static bool time_bare(struct loop *loop, struct laps *laps, GError **error)
{
	struct lap lap;

	if (!loop_run(loop, WARM_UP_NS, &lap, error))
		return false;
	for (size_t i = 0; i < max_laps(loop) && !laps_agree(laps, AGREEMENT); i++) {
		if (!loop_run(loop, lap_ns(loop), &lap, error))
			return false;
		if (isfinite(lap.value_ns))
			laps->value_ns[laps->count++] = lap.value_ns;
	}
	return true;
}

bool trial_time_bare(struct loop *loop, struct laps *laps, GError **error)
{
	bool timed;

	laps->count = 0;
	loop->counter_fd = -1;
	timed = loop_begin(loop, error) && time_bare(loop, laps, error);
	loop_end(loop);
	return timed;
}

static bool map_ring(struct bench *bench, GError **error)
{
	size_t page_size = (size_t)sysconf(_SC_PAGESIZE);
	void *mapping;

	bench->mapping_size = page_size + RING_BYTES;
	mapping = mmap(NULL, bench->mapping_size, PROT_READ | PROT_WRITE, MAP_SHARED,
		       bench->first->fd, 0);
	if (mapping == MAP_FAILED)
		return fail_errno(error, "cannot map a ring");
	bench->mapping = mapping;
	ring_init(&bench->ring, mapping, (char *)mapping + page_size, RING_BYTES);
	return true;
}

static bool open_bench(const struct trial *trial, struct bench *bench, GError **error)
{
	static const struct target alone = { .no_inherit = true };
	const struct event *first = trial->events->pdata[0];
	bool has_children = trial->loop.kind == LOOP_SWITCH || trial->loop.kind == LOOP_FORK;
	const struct counters_plan plan = {
		.events = trial->events,
		.target = has_children ? NULL : &alone,
		.listen = trial->listen,
	};

	bench->counters = counters_open(&plan, error);
	if (!bench->counters)
		return false;
	bench->first = bench->counters->all->pdata[0];
	if (trial->listen && !bench->first->listens)
		return fail(error, EACCES, "cannot listen");
	if ((first->attr.sample_period || first->attr.mmap) && !map_ring(bench, error))
		return false;
	return counters_enable(bench->counters, error);
}

static void close_bench(struct bench *bench)
{
	if (bench->mapping)
		munmap(bench->mapping, bench->mapping_size);
	g_clear_pointer(&bench->counters, counters_close);
}

/* Returns how many samples with a time from @begin to @end there were. */
static double drain(struct bench *bench, uint64_t begin, uint64_t end)
{
	static uint64_t scratch[RING_SCRATCH_SIZE / sizeof(uint64_t)];
	const struct perf_event_attr *attr = &bench->first->event->attr;
	const struct perf_event_header *record;
	double samples = 0;

	if (!bench->mapping)
		return 0;
	ring_begin(&bench->ring);
	while ((record = ring_next(&bench->ring, scratch))) {
		struct sample sample;

		if (record->type != PERF_RECORD_SAMPLE ||
		    !sample_parse(attr, record, 0, &sample, NULL) || sample.time < begin ||
		    sample.time > end)
			continue;
		usage_add_sample(&bench->usage, attr, &sample);
		samples++;
	}
	ring_release(&bench->ring);
	return samples;
}

static double outermost(const struct perf_overhead_entry *entry)
{
	return (double)entry->count - (double)entry->nested;
}

static double explained_ns(const struct overhead_totals *heard, unsigned int sought,
			   const struct calibration *prices)
{
	double ns = (double)overhead_time(heard);

	for (unsigned int kind = 0; kind < NR_KINDS; kind++) {
		if (kind != sought && !isnan(prices->unseen[kind].ns))
			ns += outermost(&heard->entries[kind]) * prices->unseen[kind].ns;
	}
	return ns;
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
	uint64_t begin, end;
	struct lap lap;
	double samples;

	if (!hear(trial, bench, &before, error))
		return false;
	begin = monotonic_ns();
	if (!loop_run(&trial->loop, lap_ns(&trial->loop), &lap, error))
		return false;
	end = monotonic_ns();
	if (!hear(trial, bench, &heard, error))
		return false;
	overhead_subtract(&heard, &before);
	samples = drain(bench, begin, end);
	if (trial->listen)
		findings->operations[i] = outermost(&heard.entries[trial->kind]);
	else
		findings->operations[i] = trial->loop.kind == LOOP_SPIN ? samples : lap.units;
	findings->explained_ns[i] = explained_ns(&heard, trial->kind, prices);
	findings->units[i] = lap.units;
	findings->laps.value_ns[i] = lap.value_ns;
	findings->laps.count += findings->operations[i] > 0 && isfinite(lap.value_ns);
	return true;
}

static bool time_laps(struct trial *trial, struct bench *bench, const struct calibration *prices,
		      struct findings *findings, GError **error)
{
	struct lap lap;

	if (!loop_run(&trial->loop, WARM_UP_NS, &lap, error))
		return false;
	drain(bench, 1, 0);
	for (size_t i = 0; i < max_laps(&trial->loop); i++) {
		if (!time_lap(trial, bench, prices, findings, error))
			return false;
		/* Laps that meet no operation will not start to. */
		if (laps_agree(&findings->laps, AGREEMENT) ||
		    (i + 1 >= MIN_LAPS && !findings->laps.count))
			break;
	}
	return findings->laps.count || fail(error, ENODATA, "the loop met no such operation");
}

static bool time_with_events(struct trial *trial, const struct calibration *prices,
			     struct findings *findings, struct usage_note *seen, GError **error)
{
	struct bench bench = { 0 };
	bool timed = open_bench(trial, &bench, error);

	if (timed) {
		trial->loop.counter_fd = bench.first->fd;
		timed = loop_begin(&trial->loop, error) &&
			time_laps(trial, &bench, prices, findings, error);
		loop_end(&trial->loop);
	}
	*seen = bench.usage.note;
	close_bench(&bench);
	return timed;
}

/* A change between the laps before and after is doubt about those in between. */
static struct measurement bare_value(const struct laps *before, const struct laps *after)
{
	struct measurement first = middle_of(before->value_ns, before->count);
	struct measurement second = after->count ? middle_of(after->value_ns, after->count) : first;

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
		nr_laps < MIN_LAPS || !(measurement->spread_ns <= NOISY_ABOVE * whole_ns);
}

static void conclude(const struct findings *findings, struct measurement bare,
		     struct trial_result *result)
{
	double whole[TRIAL_MAX_LAPS], unseen[TRIAL_MAX_LAPS], units[TRIAL_MAX_LAPS];
	size_t count = findings->laps.count;
	double bare_spread_ns;

	for (size_t i = 0; i < count; i++) {
		double lost_ns = (findings->laps.value_ns[i] - bare.ns) * findings->units[i];

		whole[i] = lost_ns / findings->operations[i];
		unseen[i] = (lost_ns - findings->explained_ns[i]) / findings->operations[i];
		units[i] = findings->units[i] / findings->operations[i];
	}
	bare_spread_ns = bare.spread_ns * stats_median(units, count);
	result->whole = middle_of(whole, count);
	result->unseen = middle_of(unseen, count);
	judge(&result->unseen, bare_spread_ns, result->whole.ns, count);
	judge(&result->whole, bare_spread_ns, result->whole.ns, count);
}

bool trial_run(struct trial *trial, const struct calibration *prices, struct trial_result *result,
	       GError **error)
{
	struct laps before = { 0 }, after = { 0 };
	struct findings findings = { 0 };
	struct usage_note seen;
	double samples;

	if (trial->bare)
		before = *trial->bare;
	else if (!trial_time_bare(&trial->loop, &before, error))
		return false;
	if (!time_with_events(trial, prices, &findings, &seen, error))
		return false;
	if (!trial->bare && !trial_time_bare(&trial->loop, &after, error))
		return false;
	if (!before.count)
		return fail(error, EBUSY, "the loop was preempted all the time");
	conclude(&findings, bare_value(&before, &after), result);
	samples = fmax((double)seen.samples[SOURCE_TIMER], 1);
	result->chains = (double)seen.chains / samples;
	result->frames = (double)seen.frames / samples;
	result->stack_kib = (double)seen.stack_bytes / samples / 1024;
	return true;
}
