// SPDX-License-Identifier: GPL-2.0
/* Cost over time, in a fixed number of slots. */
#include "ledger/books.h"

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

static void halve_row(float *row)
{
	for (size_t i = 0; i < BILL_MAX_SLOTS; i++)
		row[i] = 2 * i < BILL_MAX_SLOTS ? row[2 * i] + row[2 * i + 1] : 0;
}

static void double_slots(struct ledger *ledger)
{
	struct timeline *timeline = &ledger->timeline;

	for (size_t i = 0; i < BILL_MAX_SLOTS; i++) {
		struct bill_slot pair = { 0 };

		if (2 * i < BILL_MAX_SLOTS) {
			pair = timeline->slots[2 * i];
			add_slot(&pair, &timeline->slots[2 * i + 1], 1);
		}
		timeline->slots[i] = pair;
	}
	for (guint i = 0; i < ledger->cpus->len; i++) {
		struct cpu_book *book = ledger->cpus->pdata[i];

		if (book) {
			halve_row(book->stall_ns);
			halve_row(book->recorder_ns);
			halve_row(book->scope_ns);
		}
	}
	timeline->slot_ns *= 2;
}

static void start_timeline(struct ledger *ledger, uint64_t begin)
{
	uint64_t interval = ledger->run.interval_ns;

	ledger->timeline.begin = ledger->run.begin ? MAX(ledger->run.begin, ledger->from) : begin;
	ledger->timeline.slot_ns =
		interval ? CLAMP(interval, PERF_OVERHEAD_INTERVAL_MIN, PERF_OVERHEAD_INTERVAL_MAX)
			 : PERF_OVERHEAD_INTERVAL_DEFAULT;
}

/* The slot of the last moment before @offset. */
static uint64_t slot_before(const struct timeline *timeline, uint64_t offset)
{
	return offset ? (offset - 1) / timeline->slot_ns : 0;
}

void timeline_add(struct ledger *ledger, struct cpu_book *book, const struct tally *tally,
		  uint64_t begin, uint64_t end)
{
	struct timeline *timeline = &ledger->timeline;
	struct bill_slot whole = {
		.estimated_ns = or_zero(cost_estimate(ledger, tally)),
		.recorder_ns = tally->recorder_ns,
		.denominator_ns = cost_noted_scope_ns(ledger, tally),
	};
	double stall;
	size_t last;

	memcpy(whole.kind_ns, tally->time, sizeof(whole.kind_ns));
	stall = stall_ns(&whole);
	if (!timeline->slot_ns)
		start_timeline(ledger, begin);
	begin -= MIN(begin, timeline->begin);
	end -= MIN(end, timeline->begin);
	while (slot_before(timeline, end) >= BILL_MAX_SLOTS)
		double_slots(ledger);
	last = slot_before(timeline, end);
	for (size_t i = MIN(begin / timeline->slot_ns, last); i <= last; i++) {
		uint64_t from = MAX(begin, i * timeline->slot_ns);
		uint64_t until = i == last ? end : (i + 1) * timeline->slot_ns;
		double share = end > begin ? (double)(until - from) / (double)(end - begin) : 1;

		add_slot(&timeline->slots[i], &whole, share);
		book->stall_ns[i] += (float)(stall * share);
		book->recorder_ns[i] += (float)(whole.recorder_ns * share);
		book->scope_ns[i] += (float)(whole.denominator_ns * share);
	}
}

/* Gives a slot the bill's unknowns, its denominator, and its recorder time counted once. */
static void settle_slot(const struct bill *bill, double recorder_scale, struct bill_slot *slot)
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

static void fill_cpu_row(const struct ledger *ledger, const struct bill *bill,
			 const struct bill_cpu *cpu, float *percent)
{
	const struct cpu_book *book = ledger_find_cpu(ledger, cpu->cpu);
	double scale = fraction(or_zero(cpu->cost.recorder_ns), book->tally.recorder_ns);

	for (size_t i = 0; i < bill->timeline.nr_slots; i++) {
		double cost = book->stall_ns[i] + book->recorder_ns[i] * scale;
		double whole = bill->scope == SCOPE_CPUS ? book->scope_ns[i]
							 : (double)bill->timeline.slot_ns;

		percent[i] =
			isnan(cpu->cost.total_ns) || whole <= 0 ? NAN : (float)(100 * cost / whole);
	}
}

void timeline_fill(const struct ledger *ledger, struct bill *bill)
{
	const struct timeline *timeline = &ledger->timeline;
	struct bill_timeline *out = &bill->timeline;
	double recorder_ns = 0;

	if (!timeline->slot_ns)
		return;
	out->begin = timeline->begin;
	out->slot_ns = timeline->slot_ns;
	out->nr_slots = slot_before(timeline, ledger->end - MIN(ledger->end, timeline->begin)) + 1;
	out->slots = g_memdup2(timeline->slots, out->nr_slots * sizeof(*out->slots));
	for (size_t i = 0; i < out->nr_slots; i++) {
		recorder_ns += out->slots[i].recorder_ns;
		out->slots[i].denominator_ns *= cost_scope_factor(ledger);
	}
	for (size_t i = 0; i < out->nr_slots; i++)
		settle_slot(bill, bill->cost.recorder_ns / fmax(recorder_ns, 1), &out->slots[i]);
	out->cpu_percent = g_new(float, bill->nr_cpus * out->nr_slots);
	for (size_t i = 0; i < bill->nr_cpus; i++)
		fill_cpu_row(ledger, bill, &bill->cpus[i], out->cpu_percent + i * out->nr_slots);
}
