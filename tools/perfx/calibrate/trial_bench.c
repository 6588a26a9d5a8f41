// SPDX-License-Identifier: GPL-2.0
#include "calibrate/trial_bench.h"

#include "base/stats.h"

#include <errno.h>
#include <math.h>
#include <sched.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

/* A gap this many times the usual one held something else besides the sample. */
#define SHARED_GAP_FACTOR 2
/* What any user may lock: the default of kernel.perf_event_mlock_kb, less the control page. */
#define RING_BYTES ((size_t)512 * 1024)

struct perf_event_attr *trial_add_counter(struct trial *trial, uint32_t type, uint64_t config)
{
	if (!trial->events)
		trial->events = events_new();
	return &events_add(trial->events, "calibration", type, config)->attr;
}

struct perf_event_attr *trial_add_sampler(struct trial *trial, uint32_t type, uint64_t config,
					  uint64_t period)
{
	struct perf_event_attr *attr = trial_add_counter(trial, type, config);

	attr->sample_period = period;
	attr->sample_type = PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME;
	attr->use_clockid = 1;
	attr->clockid = CLOCK_MONOTONIC;
	return attr;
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

bool bench_open(const struct trial *trial, struct bench *bench, GError **error)
{

	const struct event *first = trial->events->pdata[0];
	bool has_children = trial->loop.kind == LOOP_SWITCH || trial->loop.kind == LOOP_FORK;
	const struct counters_plan plan = {
		.events = trial->events,
		.target = &bench->target,
		.listen = trial->listen,
	};

	bench->target.no_inherit = !has_children;
	if (trial->bystanding) {
		bench->target.cpus = g_malloc(sizeof(struct cpus) + sizeof(int));
		bench->target.cpus->count = 1;
		bench->target.cpus->cpu[0] = sched_getcpu();
	}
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

void bench_close(struct bench *bench)
{
	if (bench->mapping)
		munmap(bench->mapping, bench->mapping_size);
	g_clear_pointer(&bench->counters, counters_close);
	target_clear(&bench->target);
}

static double mean_of_unshared(const double *gaps_ns, size_t count)
{
	double limit_ns = SHARED_GAP_FACTOR * stats_median(gaps_ns, count);
	double sum_ns = 0, kept = 0;

	for (size_t i = 0; i < count; i++) {
		if (gaps_ns[i] <= limit_ns) {
			sum_ns += gaps_ns[i];
			kept++;
		}
	}
	return sum_ns / kept;
}

double bench_drain(struct bench *bench, const struct lap *lap)
{
	static uint64_t scratch[RING_SCRATCH_SIZE / sizeof(uint64_t)];
	const struct perf_event_attr *attr = &bench->first->event->attr;
	const struct gap *gap = lap->gaps, *end = lap->gaps + lap->nr_gaps;
	const struct perf_event_header *record;
	double gaps_ns[LAP_MAX_GAPS];
	size_t count = 0;

	if (!bench->mapping)
		return NAN;
	ring_begin(&bench->ring);
	while ((record = ring_next(&bench->ring, scratch))) {
		struct sample sample;

		if (gap == end || record->type != PERF_RECORD_SAMPLE ||
		    !sample_parse(attr, record, 0, &sample, NULL))
			continue;
		while (gap < end && gap->end < sample.time)
			gap++;
		if (gap < end && gap->begin <= sample.time) {
			gaps_ns[count++] = gap++->lost_ns;
			usage_add_sample(&bench->usage, attr, &sample);
		}
	}
	ring_release(&bench->ring);
	return count ? mean_of_unshared(gaps_ns, count) : NAN;
}
