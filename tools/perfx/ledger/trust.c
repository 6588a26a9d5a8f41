// SPDX-License-Identifier: GPL-2.0
/* What is missing from the profile: lost records, throttled time and multiplexed events. */
#include "ledger/books.h"

/* Below this, an event counts as multiplexed; above, the gap is only the order of enabling. */
#define MULTIPLEXED_BELOW_PERCENT 99.0

struct throttle {
	uint64_t stream_id;
	uint64_t since;
};

static void add_losses(struct ledger *ledger, int cpu, enum loss_source source, struct losses more)
{
	struct losses *losses;

	if (!more.largest || !ledger_wants(ledger, more.last_at, cpu))
		return;
	losses = &ledger_open_cpu(ledger, cpu)->losses[source];
	losses->records += more.records;
	losses->largest = MAX(losses->largest, more.largest);
	if (more.first_at && (!losses->first_at || more.first_at < losses->first_at))
		losses->first_at = more.first_at;
	losses->last_at = MAX(losses->last_at, more.last_at);
}

void ledger_add_lost(struct ledger *ledger, uint64_t time, int cpu, uint64_t records)
{
	add_losses(ledger, cpu, LOSS_RECORDS,
		   (struct losses){ (double)records, records, time, time });
}

void trust_add_noted_losses(struct ledger *ledger, const struct usage_note *usage)
{
	add_losses(ledger, (int)usage->cpu, LOSS_NOTES,
		   (struct losses){ (double)usage->lost, usage->largest_loss, usage->first_loss_at,
				    usage->last_loss_at });
}

void ledger_add_throttle(struct ledger *ledger, uint64_t time, int cpu, uint64_t stream_id,
			 bool throttled)
{
	struct throttle *throttle = g_hash_table_lookup(ledger->throttled, &stream_id);

	if (!ledger_wants(ledger, 0, cpu))
		return;
	if (throttled) {
		struct throttle fresh = { stream_id, time };

		ledger->throttles += ledger_wants(ledger, time, cpu);
		if (throttle)
			*throttle = fresh;
		else if (g_hash_table_size(ledger->throttled) < LEDGER_MAX_LISTENERS)
			g_hash_table_add(ledger->throttled, g_memdup2(&fresh, sizeof(fresh)));
	} else if (throttle) {
		uint64_t from = MAX(throttle->since, ledger->from);
		uint64_t until = MIN(time, ledger->until);

		if (until > from)
			ledger->throttled_ns += (double)(until - from);
		g_hash_table_remove(ledger->throttled, &stream_id);
	}
}

/* A ring that holds the full ring and the longest run of lost records too. */
static unsigned int pages_needed(const struct ledger *ledger, const struct tally *sum,
				 uint64_t largest_loss)
{
	double bytes = (double)ledger->run.ring_bytes +
		       (double)largest_loss * fraction(sum->bytes, sum->records);
	unsigned int pages = 1;

	if (!largest_loss || !ledger->run.ring_bytes || !ledger->run.page_bytes || !sum->records)
		return 0;
	while (pages < 1U << 30 && (double)pages * (double)ledger->run.page_bytes < bytes)
		pages *= 2;
	return pages;
}

/* Notes know the CPU; but other recorders write none, and a killed one may lack its last. */
static enum loss_source fullest_source(const struct ledger *ledger)
{
	double surplus = 0;

	for (guint i = 0; i < ledger->cpus->len; i++) {
		const struct cpu_book *book = ledger->cpus->pdata[i];

		if (book)
			surplus += book->losses[LOSS_NOTES].records -
				   book->losses[LOSS_RECORDS].records;
	}
	return surplus >= 0 ? LOSS_NOTES : LOSS_RECORDS;
}

static void fill_losses(const struct ledger *ledger, const struct tally *sum,
			struct bill_trust *trust)
{
	enum loss_source source = fullest_source(ledger);
	uint64_t largest_loss = 0;

	trust->losses = g_array_new(FALSE, FALSE, sizeof(struct bill_loss));
	for (guint i = 0; i < ledger->cpus->len; i++) {
		const struct cpu_book *book = ledger->cpus->pdata[i];
		struct bill_loss loss;

		if (!book || !book->losses[source].largest)
			continue;
		loss = (struct bill_loss){
			.cpu = book->cpu,
			.records = book->losses[source].records,
			.first_at_ns = ledger_since_begin(ledger, book->losses[source].first_at),
			.last_at_ns = ledger_since_begin(ledger, book->losses[source].last_at),
		};
		g_array_append_val(trust->losses, loss);
		trust->lost_records += loss.records;
		largest_loss = MAX(largest_loss, book->losses[source].largest);
	}
	trust->pages_needed = pages_needed(ledger, sum, largest_loss);
}

static void clear_starved(void *element)
{
	g_free(((struct bill_starved_event *)element)->name);
}

static void fill_multiplexed(const struct ledger *ledger, struct bill_trust *trust)
{
	trust->multiplexed = g_array_new(FALSE, FALSE, sizeof(struct bill_starved_event));
	g_array_set_clear_func(trust->multiplexed, clear_starved);
	for (guint i = 0; i < ledger->events->len; i++) {
		const struct event_note *event =
			&g_array_index(ledger->events, struct event_note, i);
		struct bill_starved_event starved = {
			.running_percent =
				100 * fraction((double)event->running_ns, (double)event->wanted_ns),
		};

		if (!event->wanted_ns || starved.running_percent >= MULTIPLEXED_BELOW_PERCENT)
			continue;
		starved.name = g_strdup(event->name);
		g_array_append_val(trust->multiplexed, starved);
	}
}

void trust_fill(const struct ledger *ledger, const struct tally *sum, struct bill_trust *trust)
{
	fill_losses(ledger, sum, trust);
	fill_multiplexed(ledger, trust);
	trust->throttles = ledger->throttles;
	trust->throttled_ns = ledger->throttled_ns;
	trust->ceiling_before_hz = ledger->run.ceiling_hz ? (double)ledger->run.ceiling_hz : NAN;
	trust->ceiling_after_hz = ledger->ceiling_after_hz > 0 ? ledger->ceiling_after_hz : NAN;
}
