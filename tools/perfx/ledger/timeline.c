// SPDX-License-Identifier: GPL-2.0
#include "ledger/timeline.h"

#include "ledger/numbers.h"
#include "ledger/per_cpu.h"

struct timeline {
	uint64_t begin, slot_ns;
	/* The latest time that was added, counted from @begin. */
	uint64_t length_ns;
	/* Each CPU's struct bill_track, with room for BILL_MAX_SLOTS and not yet scaled. */
	GPtrArray *tracks;
};

struct timeline *timeline_new(uint64_t begin, uint64_t slot_ns)
{
	struct timeline *timeline = g_new0(struct timeline, 1);

	timeline->begin = begin;
	timeline->slot_ns = CLAMP(slot_ns, PERF_OVERHEAD_INTERVAL_MIN, PERF_OVERHEAD_INTERVAL_MAX);
	timeline->tracks = per_cpu_new();
	return timeline;
}

void timeline_free(struct timeline *timeline)
{
	for (int cpu = -1; cpu < per_cpu_end(timeline->tracks); cpu++) {
		struct bill_track *track = per_cpu_find(timeline->tracks, cpu);

		if (track)
			bill_track_clear(track);
	}
	g_ptr_array_unref(timeline->tracks);
	g_free(timeline);
}

static void merge_pairs(float *slots)
{
	for (size_t i = 0; slots && i < BILL_MAX_SLOTS; i++)
		slots[i] = 2 * i < BILL_MAX_SLOTS ? slots[2 * i] + slots[2 * i + 1] : 0;
}

static void merge_pairs_of_slots(struct timeline *timeline)
{
	for (int cpu = -1; cpu < per_cpu_end(timeline->tracks); cpu++) {
		struct bill_track *track = per_cpu_find(timeline->tracks, cpu);

		for (unsigned int i = 0; track && i < NR_SERIES; i++)
			merge_pairs(track->series[i]);
	}
	timeline->slot_ns *= 2;
}

static uint64_t offset_of(const struct timeline *timeline, uint64_t time)
{
	return time - MIN(time, timeline->begin);
}

/* Returns the slot in which a span that ends at @offset has its last moment. */
static uint64_t slot_before(const struct timeline *timeline, uint64_t offset)
{
	return offset ? (offset - 1) / timeline->slot_ns : 0;
}

void timeline_extend(struct timeline *timeline, uint64_t time)
{
	timeline->length_ns = MAX(timeline->length_ns, offset_of(timeline, time));
	while (slot_before(timeline, timeline->length_ns) >= BILL_MAX_SLOTS)
		merge_pairs_of_slots(timeline);
}

static void spread(struct timeline *timeline, int cpu, unsigned int series, double amount,
		   uint64_t begin, uint64_t end)
{
	struct bill_track *track = per_cpu_get(timeline->tracks, cpu, sizeof(*track));
	size_t last;

	if (!amount)
		return;
	if (!track->series[series])
		track->series[series] = g_new0(float, BILL_MAX_SLOTS);
	begin = offset_of(timeline, begin);
	end = offset_of(timeline, end);
	last = slot_before(timeline, end);
	for (size_t i = MIN(begin / timeline->slot_ns, last); i <= last; i++) {
		uint64_t from = MAX(begin, i * timeline->slot_ns);
		uint64_t until = i == last ? end : (i + 1) * timeline->slot_ns;
		double share = end > begin ? (double)(until - from) / (double)(end - begin) : 1;

		track->series[series][i] += (float)(amount * share);
	}
}

void timeline_add(struct timeline *timeline, const struct cost_model *model, int cpu,
		  const struct tally *tally, uint64_t begin, uint64_t end)
{
	timeline_extend(timeline, end);
	for (unsigned int kind = 0; kind < NR_KINDS; kind++)
		spread(timeline, cpu, kind, tally->time[kind], begin, end);
	spread(timeline, cpu, PART_ESTIMATED, or_zero(cost_estimate(model, tally)), begin, end);
	spread(timeline, cpu, PART_RECORDER, tally->recorder_ns, begin, end);
	spread(timeline, cpu, SERIES_SCOPE, cost_unscaled_scope_ns(model, tally), begin, end);
	/* A slot may have a fraction of a sample, and the page's data has only whole numbers. */
	if (model->source == OVERHEAD_NONE && model->has_calibration)
		spread(timeline, cpu, SERIES_PRICED, 1000 * tally_samples(tally), begin, end);
}

void timeline_mark(struct timeline *timeline, int cpu, enum bill_series series, uint64_t time,
		   double count)
{
	timeline_extend(timeline, time);
	spread(timeline, cpu, series, count, time, time);
}

/*
 * Scales a series to add up to @total, which the bill has corrected in ways that need the whole
 * run. What is unknown in the bill has no series.
 */
static void scale_series(float **series, size_t nr_slots, double total)
{
	double sum = 0;

	if (!(total > 0))
		g_clear_pointer(series, g_free);
	for (size_t i = 0; *series && i < nr_slots; i++)
		sum += (*series)[i];
	for (size_t i = 0; *series && i < nr_slots; i++)
		(*series)[i] = (float)((*series)[i] * fraction(total, sum));
}

static void scale_track(struct bill_track *track, size_t nr_slots, const struct cost_model *model,
			const struct tally *tally)
{
	struct bill_cost cost;

	cost_fill(model, tally, cost_recorder_ns(model, tally), &cost);
	for (unsigned int part = 0; part < NR_PARTS; part++)
		scale_series(&track->series[part], nr_slots, bill_part_ns(&cost, part));
	scale_series(&track->series[SERIES_SCOPE], nr_slots, cost_scope_ns(model, tally));
}

static void copy_out(const struct timeline *timeline, struct bill_timeline *out)
{
	*out = (struct bill_timeline){
		.begin = timeline->begin,
		.slot_ns = timeline->slot_ns,
		.length_ns = timeline->length_ns,
		.nr_slots = slot_before(timeline, timeline->length_ns) + 1,
		.tracks = g_new0(struct bill_track, timeline->tracks->len),
	};
	for (int cpu = -1; cpu < per_cpu_end(timeline->tracks); cpu++) {
		const struct bill_track *kept = per_cpu_find(timeline->tracks, cpu);
		struct bill_track *track;

		if (!kept)
			continue;
		track = &out->tracks[out->nr_tracks++];
		track->cpu = cpu;
		for (unsigned int i = 0; i < NR_SERIES; i++)
			track->series[i] =
				g_memdup2(kept->series[i], out->nr_slots * sizeof(float));
	}
}

void timeline_fill(const struct timeline *timeline, const struct cost_model *model,
		   const GPtrArray *tallies, struct bill *bill)
{
	struct bill_timeline *out = &bill->timeline;

	copy_out(timeline, out);
	for (size_t i = 0; i < out->nr_tracks; i++) {
		const struct tally *tally = per_cpu_find(tallies, out->tracks[i].cpu);

		if (tally)
			scale_track(&out->tracks[i], out->nr_slots, model, tally);
	}
}

static void spread_bill(struct timeline *timeline, const struct bill_timeline *from)
{
	if (from->nr_slots)
		timeline_extend(timeline, from->begin + from->length_ns);
	for (size_t i = 0; i < from->nr_tracks * NR_SERIES; i++) {
		const struct bill_track *track = &from->tracks[i / NR_SERIES];
		const float *series = track->series[i % NR_SERIES];

		for (size_t slot = 0; series && slot < from->nr_slots; slot++) {
			uint64_t offset = slot * from->slot_ns;

			spread(timeline, track->cpu, i % NR_SERIES, series[slot],
			       from->begin + offset,
			       from->begin + offset + MIN(from->slot_ns, from->length_ns - offset));
		}
	}
}

void timeline_add_bill(struct bill_timeline *sum, const struct bill_timeline *next)
{
	const struct bill_timeline *first = sum->nr_slots ? sum : next;
	struct timeline *both;

	if (!next->nr_slots)
		return;
	both = timeline_new(MIN(first->begin, next->begin), first->slot_ns);
	spread_bill(both, sum);
	spread_bill(both, next);
	for (size_t i = 0; i < sum->nr_tracks; i++)
		bill_track_clear(&sum->tracks[i]);
	g_free(sum->tracks);
	copy_out(both, sum);
	timeline_free(both);
}
