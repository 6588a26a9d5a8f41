// SPDX-License-Identifier: GPL-2.0
#include "calibrate/experiment_events.h"

#include "base/stats.h"
#include "counters/open_target.h"

#include <errno.h>
#include <math.h>
#include <sched.h>
#include <sys/mman.h>
#include <unistd.h>

/* A gap this many times the usual one held something else besides the sample. */
#define OUTLIER_FACTOR 2
/* Any user may lock a ring of this size under the default kernel.perf_event_mlock_kb. */
#define RING_BYTES ((size_t)512 * 1024)

static bool map_ring(struct experiment_events *opened, GError **error)
{
	size_t page_size = (size_t)sysconf(_SC_PAGESIZE);
	void *mapping;

	opened->mapping_size = page_size + RING_BYTES;
	mapping = mmap(NULL, opened->mapping_size, PROT_READ | PROT_WRITE, MAP_SHARED,
		       opened->first->fd, 0);
	if (mapping == MAP_FAILED)
		return fail_errno(error, "cannot map a ring");
	opened->mapping = mapping;
	ring_init(&opened->ring, mapping, (char *)mapping + page_size, RING_BYTES);
	return true;
}

bool experiment_events_open(const struct experiment *experiment, struct experiment_events *opened,
			    GError **error)
{
	const struct event *first = experiment->events->pdata[0];
	bool has_children =
		experiment->loop.kind == LOOP_SWITCH || experiment->loop.kind == LOOP_FORK;
	const struct counters_plan plan = {
		.events = experiment->events,
		.target = &opened->target,
		.listen = experiment->listen && !experiment->programs,
	};

	opened->target.no_inherit = !has_children || experiment->no_inherit;
	if (experiment->cpu_wide) {
		opened->target.cpus = g_malloc(sizeof(struct cpus) + sizeof(int));
		opened->target.cpus->count = 1;
		opened->target.cpus->cpu[0] = sched_getcpu();
	}
	opened->counters = counters_open(&plan, error);
	if (!opened->counters)
		return false;
	opened->first = opened->counters->all->pdata[0];
	if (plan.listen && !opened->first->listens)
		return fail(error, EACCES, "cannot listen");
	if ((first->attr.sample_period || first->attr.mmap) && !map_ring(opened, error))
		return false;
	return counters_enable(opened->counters, error);
}

void experiment_events_close(struct experiment_events *opened)
{
	if (opened->mapping)
		munmap(opened->mapping, opened->mapping_size);
	g_clear_pointer(&opened->counters, counters_close);
	target_clear(&opened->target);
}

static double mean_without_outliers(const double *gaps_ns, size_t count)
{
	double limit_ns = OUTLIER_FACTOR * stats_median(gaps_ns, count);
	double sum_ns = 0, kept = 0;

	for (size_t i = 0; i < count; i++) {
		if (gaps_ns[i] <= limit_ns) {
			sum_ns += gaps_ns[i];
			kept++;
		}
	}
	return sum_ns / kept;
}

size_t experiment_events_sampled_gaps(struct experiment_events *opened,
				      const struct loop_timing *timing,
				      double gaps_ns[LOOP_MAX_GAPS])
{
	static uint64_t scratch[RING_SCRATCH_SIZE / sizeof(uint64_t)];
	const struct perf_event_attr *attr = &opened->first->event->attr;
	const struct gap *gap = timing->gaps, *end = timing->gaps + timing->nr_gaps;
	const struct perf_event_header *record;
	size_t count = 0;

	if (!opened->mapping)
		return 0;
	ring_begin(&opened->ring);
	while ((record = ring_next(&opened->ring, scratch))) {
		struct sample sample;

		if (gap == end || record->type != PERF_RECORD_SAMPLE ||
		    !sample_parse(attr, record, 0, &sample, NULL))
			continue;
		while (gap < end && gap->end < sample.time)
			gap++;
		if (gap < end && gap->begin <= sample.time) {
			gaps_ns[count++] = gap++->lost_ns;
			usage_add_sample(&opened->usage, attr, &sample);
		}
	}
	ring_release(&opened->ring);
	return count;
}

double experiment_events_drain(struct experiment_events *opened, const struct loop_timing *timing)
{
	double gaps_ns[LOOP_MAX_GAPS];
	size_t count = experiment_events_sampled_gaps(opened, timing, gaps_ns);

	return count ? mean_without_outliers(gaps_ns, count) : NAN;
}
