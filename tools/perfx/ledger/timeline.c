// SPDX-License-Identifier: GPL-2.0
#include "ledger/timeline.h"

#include "ledger/numbers.h"
#include "ledger/per_cpu.h"

#include <string.h>

/* One CPU's part of each slot. */
struct cpu_row {
	float stall_ns[BILL_MAX_SLOTS], recorder_ns[BILL_MAX_SLOTS], scope_ns[BILL_MAX_SLOTS];
	double all_recorder_ns;
};

struct timeline {
	uint64_t begin, slot_ns;
	/* The latest time that was added, counted from @begin. */
	uint64_t length_ns;
	/* Here each denominator_ns is still the scope's unscaled time, stalls included. */
	struct bill_slot slots[BILL_MAX_SLOTS];
	/* Each CPU's struct cpu_row. */
	GPtrArray *rows;
};

struct timeline *timeline_new(uint64_t begin, uint64_t interval_ns)
{
	struct timeline *timeline = g_new0(struct timeline, 1);

	timeline->begin = begin;
	timeline->slot_ns = interval_ns ? CLAMP(interval_ns, PERF_OVERHEAD_INTERVAL_MIN,
						PERF_OVERHEAD_INTERVAL_MAX)
					: PERF_OVERHEAD_INTERVAL_DEFAULT;
	timeline->rows = per_cpu_new();
	return timeline;
}

void timeline_free(struct timeline *timeline)
{
	g_ptr_array_unref(timeline->rows);
	g_free(timeline);
}

static void add_slot(struct bill_slot *sum, const struct bill_slot *slot, double share)
{
	for (unsigned int kind = 0; kind < NR_KINDS; kind++)
		sum->kind_ns[kind] += slot->kind_ns[kind] * share;
	sum->estimated_ns += slot->estimated_ns * share;
	sum->recorder_ns += slot->recorder_ns * share;
	sum->denominator_ns += slot->denominator_ns * share;
}

static double stall_ns(const struct bill_slot *slot)
{
	double sum = or_zero(slot->estimated_ns);

	for (unsigned int kind = 0; kind < NR_KINDS; kind++)
		sum += or_zero(slot->kind_ns[kind]);
	return sum;
}

static void merge_pairs(float *ns)
{
	for (size_t i = 0; i < BILL_MAX_SLOTS; i++)
		ns[i] = 2 * i < BILL_MAX_SLOTS ? ns[2 * i] + ns[2 * i + 1] : 0;
}

static void merge_pairs_of_slots(struct timeline *timeline)
{
	for (size_t i = 0; i < BILL_MAX_SLOTS; i++) {
		struct bill_slot pair = { 0 };

		if (2 * i < BILL_MAX_SLOTS) {
			pair = timeline->slots[2 * i];
			add_slot(&pair, &timeline->slots[2 * i + 1], 1);
		}
		timeline->slots[i] = pair;
	}
	for (int cpu = -1; cpu < per_cpu_end(timeline->rows); cpu++) {
		struct cpu_row *row = per_cpu_find(timeline->rows, cpu);

		if (row) {
			merge_pairs(row->stall_ns);
			merge_pairs(row->recorder_ns);
			merge_pairs(row->scope_ns);
		}
	}
	timeline->slot_ns *= 2;
}

/* Returns the slot in which a span that ends at @offset has its last moment. */
static uint64_t slot_before(const struct timeline *timeline, uint64_t offset)
{
	return offset ? (offset - 1) / timeline->slot_ns : 0;
}

void timeline_add(struct timeline *timeline, const struct cost_model *model, int cpu,
		  const struct tally *tally, uint64_t begin, uint64_t end)
{
	struct cpu_row *row = per_cpu_get(timeline->rows, cpu, sizeof(*row));
	struct bill_slot whole = {
		.estimated_ns = or_zero(cost_estimate(model, tally)),
		.recorder_ns = tally->recorder_ns,
		.denominator_ns = cost_unscaled_scope_ns(model, tally),
	};
	double stall;
	size_t last;

	memcpy(whole.kind_ns, tally->time, sizeof(whole.kind_ns));
	stall = stall_ns(&whole);
	row->all_recorder_ns += tally->recorder_ns;
	begin -= MIN(begin, timeline->begin);
	end -= MIN(end, timeline->begin);
	timeline->length_ns = MAX(timeline->length_ns, end);
	while (slot_before(timeline, end) >= BILL_MAX_SLOTS)
		merge_pairs_of_slots(timeline);
	last = slot_before(timeline, end);
	for (size_t i = MIN(begin / timeline->slot_ns, last); i <= last; i++) {
		uint64_t from = MAX(begin, i * timeline->slot_ns);
		uint64_t until = i == last ? end : (i + 1) * timeline->slot_ns;
		double share = end > begin ? (double)(until - from) / (double)(end - begin) : 1;

		add_slot(&timeline->slots[i], &whole, share);
		row->stall_ns[i] += (float)(stall * share);
		row->recorder_ns[i] += (float)(whole.recorder_ns * share);
		row->scope_ns[i] += (float)(whole.denominator_ns * share);
	}
}

/*
 * Makes a slot agree with the bill: what is unknown there is unknown here, and @recorder_scale
 * takes out the recorder's time that is among the stalls.
 */
static void finish_slot(const struct bill *bill, double recorder_scale, struct bill_slot *slot)
{
	for (unsigned int kind = 0; kind < NR_KINDS; kind++) {
		if (isnan(bill->cost.kinds[kind].time_ns))
			slot->kind_ns[kind] = NAN;
	}
	if (isnan(bill->cost.estimated_ns))
		slot->estimated_ns = NAN;
	slot->recorder_ns *= recorder_scale;
	slot->denominator_ns = cost_denominator(bill->scope, slot->denominator_ns, stall_ns(slot));
}

static void fill_cpu_row(const struct timeline *timeline, const struct bill *bill,
			 const struct bill_cpu *cpu, float *percent)
{
	const struct cpu_row *row = per_cpu_find(timeline->rows, cpu->cpu);
	double scale = fraction(or_zero(cpu->cost.recorder_ns), row->all_recorder_ns);

	for (size_t i = 0; i < bill->timeline.nr_slots; i++) {
		double cost = row->stall_ns[i] + row->recorder_ns[i] * scale;
		double whole = bill->scope == SCOPE_CPUS ? row->scope_ns[i]
							 : (double)bill->timeline.slot_ns;

		percent[i] =
			isnan(cpu->cost.total_ns) || whole <= 0 ? NAN : (float)(100 * cost / whole);
	}
}

void timeline_fill(const struct timeline *timeline, const struct cost_model *model,
		   struct bill *bill)
{
	struct bill_timeline *out = &bill->timeline;
	double recorder_ns = 0;

	out->begin = timeline->begin;
	out->slot_ns = timeline->slot_ns;
	out->nr_slots = slot_before(timeline, timeline->length_ns) + 1;
	out->slots = g_memdup2(timeline->slots, out->nr_slots * sizeof(*out->slots));
	for (size_t i = 0; i < out->nr_slots; i++) {
		recorder_ns += out->slots[i].recorder_ns;
		out->slots[i].denominator_ns *= model->cpu_time_scale;
		if (model->source == OVERHEAD_NONE)
			out->slots[i].estimated_ns *= model->sample_scale;
	}
	for (size_t i = 0; i < out->nr_slots; i++)
		finish_slot(bill, bill->cost.recorder_ns / fmax(recorder_ns, 1), &out->slots[i]);
	out->cpu_percent = g_new(float, bill->nr_cpus * out->nr_slots);
	for (size_t i = 0; i < bill->nr_cpus; i++)
		fill_cpu_row(timeline, bill, &bill->cpus[i], out->cpu_percent + i * out->nr_slots);
}
