// SPDX-License-Identifier: GPL-2.0
#include "ledger/trust.h"

#include "ledger/numbers.h"
#include "ledger/per_cpu.h"

#define MAX_THROTTLED_EVENTS 262144
/* Apart from a copy of the stack, few records are larger than this. */
#define LARGE_RECORD_BYTES 4096

/* Two sources tell of the same losses: PERF_RECORD_LOST, and perfx's usage notes. */
enum loss_source {
	LOSS_RECORDS,
	LOSS_NOTES,
	NR_LOSS_SOURCES
};

struct losses {
	double records;
	uint64_t largest, first_at, last_at;
};

struct throttle {
	uint64_t stream_id;
	uint64_t since;
};

struct trust {
	const struct window *window;
	/* Each CPU has an array of struct losses, indexed by enum loss_source. */
	GPtrArray *losses;
	/* A struct throttle for each event that is throttled now, by its stream ID. */
	GHashTable *throttled;
	double throttles, throttled_ns;
	/* The most that one usage note has counted from one ring, inside the window or not. */
	uint64_t most_bytes;
};

struct trust *trust_new(const struct window *window)
{
	struct trust *trust = g_new0(struct trust, 1);

	trust->window = window;
	trust->losses = per_cpu_new();
	trust->throttled = g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, NULL);
	return trust;
}

void trust_free(struct trust *trust)
{
	g_hash_table_unref(trust->throttled);
	g_ptr_array_unref(trust->losses);
	g_free(trust);
}

static void add_losses(struct trust *trust, int cpu, enum loss_source source, struct losses more)
{
	struct losses *losses;

	if (!more.largest || !window_has(trust->window, more.last_at, cpu))
		return;
	losses = per_cpu_get(trust->losses, cpu, NR_LOSS_SOURCES * sizeof(*losses));
	losses += source;
	losses->records += more.records;
	losses->largest = MAX(losses->largest, more.largest);
	if (more.first_at && (!losses->first_at || more.first_at < losses->first_at))
		losses->first_at = more.first_at;
	losses->last_at = MAX(losses->last_at, more.last_at);
}

void trust_add_lost(struct trust *trust, uint64_t time, int cpu, uint64_t records)
{
	add_losses(trust, cpu, LOSS_RECORDS,
		   (struct losses){ (double)records, records, time, time });
}

void trust_add_usage(struct trust *trust, const struct usage_note *usage)
{
	trust->most_bytes = MAX(trust->most_bytes, usage->bytes);
	add_losses(trust, (int)usage->cpu, LOSS_NOTES,
		   (struct losses){ (double)usage->lost, usage->largest_loss, usage->first_loss_at,
				    usage->last_loss_at });
}

void trust_add_throttle(struct trust *trust, uint64_t time, int cpu, uint64_t stream_id,
			bool throttled)
{
	struct throttle *throttle = g_hash_table_lookup(trust->throttled, &stream_id);

	if (!window_has(trust->window, 0, cpu))
		return;
	if (throttled) {
		struct throttle fresh = { stream_id, time };

		trust->throttles += window_has(trust->window, time, cpu);
		if (throttle)
			*throttle = fresh;
		else if (g_hash_table_size(trust->throttled) < MAX_THROTTLED_EVENTS)
			g_hash_table_add(trust->throttled, g_memdup2(&fresh, sizeof(fresh)));
	} else if (throttle) {
		uint64_t from = MAX(throttle->since, trust->window->from);
		uint64_t until = MIN(time, trust->window->until);

		if (until > from)
			trust->throttled_ns += (double)(until - from);
		g_hash_table_remove(trust->throttled, &stream_id);
	}
}

/*
 * A ring is full when its next record does not fit. All that it then holds is read in one pass, and
 * so is counted in one usage note. If no note has that much, the kernel had another reason to drop.
 */
static bool may_have_filled(const struct trust *trust, const struct run *run)
{
	uint64_t stack_bytes = 0;

	for (guint i = 0; i < run->events->len; i++)
		stack_bytes = MAX(stack_bytes, run_event(run, i)->stack_size);
	return (double)trust->most_bytes + (double)stack_bytes + LARGE_RECORD_BYTES >=
	       (double)run->note.ring_bytes;
}

/* Returns the -m whose ring holds a full ring of today's size and the largest loss too. */
static unsigned int pages_needed(const struct run_note *run, const struct tally *sum,
				 uint64_t largest_loss)
{
	double bytes =
		(double)run->ring_bytes + (double)largest_loss * fraction(sum->bytes, sum->records);
	unsigned int pages = 1;

	if (!largest_loss || !run->ring_bytes || !run->page_bytes || !sum->records)
		return 0;
	while (pages < 1U << 30 && (double)pages * (double)run->page_bytes < bytes)
		pages *= 2;
	return pages;
}

/*
 * Usage notes are better, since they always name the CPU. But other recorders write none, and a
 * perfx that was killed may not have written its last.
 */
static enum loss_source most_complete_source(const struct trust *trust)
{
	double surplus = 0;

	for (int cpu = -1; cpu < per_cpu_end(trust->losses); cpu++) {
		const struct losses *losses = per_cpu_find(trust->losses, cpu);

		if (losses)
			surplus += losses[LOSS_NOTES].records - losses[LOSS_RECORDS].records;
	}
	return surplus >= 0 ? LOSS_NOTES : LOSS_RECORDS;
}

/* Returns the most records that were lost at once. */
static uint64_t fill_losses(const struct trust *trust, struct bill *bill)
{
	enum loss_source source = most_complete_source(trust);
	uint64_t largest_loss = 0;

	bill->trust.losses = g_array_new(FALSE, FALSE, sizeof(struct bill_loss));
	for (int cpu = -1; cpu < per_cpu_end(trust->losses); cpu++) {
		const struct losses *losses = per_cpu_find(trust->losses, cpu);
		struct bill_loss loss;

		if (!losses || !losses[source].largest)
			continue;
		loss = (struct bill_loss){
			.cpu = cpu,
			.records = losses[source].records,
			.first_at_ns = bill_since_begin(bill, losses[source].first_at),
			.last_at_ns = bill_since_begin(bill, losses[source].last_at),
		};
		g_array_append_val(bill->trust.losses, loss);
		bill->trust.lost_records += loss.records;
		largest_loss = MAX(largest_loss, losses[source].largest);
	}
	return largest_loss;
}

static void clear_multiplexed(void *element)
{
	g_free(((struct bill_multiplexed_event *)element)->name);
}

static GArray *multiplexed_events(const struct run *run)
{
	GArray *events = g_array_new(FALSE, FALSE, sizeof(struct bill_multiplexed_event));

	g_array_set_clear_func(events, clear_multiplexed);
	for (guint i = 0; i < run->events->len; i++) {
		const struct event_note *note = run_event(run, i);
		struct bill_multiplexed_event event = {
			.running_percent =
				100 * fraction((double)note->running_ns, (double)note->wanted_ns),
		};

		if (!was_multiplexed(note))
			continue;
		event.name = g_strdup(note->name);
		g_array_append_val(events, event);
	}
	return events;
}

void trust_fill(const struct trust *trust, const struct run *run, const struct tally *sum,
		struct bill *bill)
{
	struct bill_trust *out = &bill->trust;

	out->pages_needed = pages_needed(&run->note, sum, fill_losses(trust, bill));
	if (out->pages_needed && !may_have_filled(trust, run)) {
		out->pages_needed = 0;
		/* A recorder that was killed may not have noted its last pass. */
		out->rings_had_room = bill->complete;
	}
	out->multiplexed = multiplexed_events(run);
	out->throttles = trust->throttles;
	out->throttled_ns = trust->throttled_ns;
	out->ceiling_before_hz = run->note.ceiling_hz ? (double)run->note.ceiling_hz : NAN;
	out->ceiling_after_hz = run->ceiling_after_hz > 0 ? run->ceiling_after_hz : NAN;
}
