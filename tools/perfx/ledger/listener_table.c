// SPDX-License-Identifier: GPL-2.0
#include "ledger/listener_table.h"

#include "ledger/bill.h"
#include "ledger/per_cpu.h"

#include <errno.h>

struct listener_table {
	/* A set of struct listener_state, by latest.id and latest.cpu. */
	GHashTable *states;
	/* From each ID to the first state that had it. */
	GHashTable *first_of_id;
	/* How many of those first states have had totals from each source. */
	unsigned int nr_listeners[NR_TOTALS_SOURCES];
};

static guint state_hash(gconstpointer key)
{
	const struct listener_state *state = key;

	return g_int64_hash(&state->latest.id) * 8191 + (guint)state->latest.cpu;
}

static gboolean state_equal(gconstpointer left, gconstpointer right)
{
	const struct listener_state *a = left, *b = right;

	return a->latest.id == b->latest.id && a->latest.cpu == b->latest.cpu;
}

struct listener_table *listener_table_new(void)
{
	struct listener_table *table = g_new0(struct listener_table, 1);

	table->states = g_hash_table_new_full(state_hash, state_equal, g_free, NULL);
	table->first_of_id = g_hash_table_new(g_int64_hash, g_int64_equal);
	return table;
}

void listener_table_free(struct listener_table *table)
{
	g_hash_table_unref(table->first_of_id);
	g_hash_table_unref(table->states);
	g_free(table);
}

/* Returns when the listener must have been opened, given its first @totals. */
static uint64_t opening_time(const struct run_note *run, const struct overhead_totals *totals)
{
	uint64_t at_latest = totals->time - MIN(totals->time, totals->time_enabled);

	/* A CPU's listener may have been opened late, when the CPU came back online. */
	if (!run->begin || run->scope == SCOPE_CPUS)
		return MAX(at_latest, run->begin);
	return run->begin;
}

/*
 * A listener that is bound to a CPU gives the same totals for that CPU as for the sum over all
 * CPUs (-1). Whichever came first names the state, so that the two are not added up.
 */
static int cpu_to_bill(const struct listener_table *table, const struct overhead_totals *totals)
{
	const struct listener_state *first = g_hash_table_lookup(table->first_of_id, &totals->id);

	if (first && (totals->cpu == -1 || (first->latest.cpu == -1 && first->latest.time_enabled)))
		return first->latest.cpu;
	return totals->cpu;
}

struct listener_state *listener_table_get(struct listener_table *table, const struct run_note *run,
					  const struct overhead_totals *totals, GError **error)
{
	struct listener_state fresh = { .latest.id = totals->id }, *state;

	if (!per_cpu_can_hold(totals->cpu)) {
		fail(error, EBADMSG, "an overhead record names CPU %d; the limit is %d CPUs",
		     totals->cpu, LEDGER_MAX_CPUS);
		return NULL;
	}
	fresh.latest.cpu = cpu_to_bill(table, totals);
	state = g_hash_table_lookup(table->states, &fresh);
	if (state)
		return state;
	if (g_hash_table_size(table->states) >= LEDGER_MAX_LISTENERS) {
		fail(error, EFBIG, "there are more than %d listeners", LEDGER_MAX_LISTENERS);
		return NULL;
	}
	fresh.latest.time = MIN(opening_time(run, totals), totals->time);
	state = g_memdup2(&fresh, sizeof(fresh));
	g_hash_table_add(table->states, state);
	if (!g_hash_table_contains(table->first_of_id, &state->latest.id))
		g_hash_table_insert(table->first_of_id, &state->latest.id, state);
	return state;
}

void listener_table_note(struct listener_table *table, struct listener_state *state,
			 const struct overhead_totals *totals, enum totals_source source)
{
	struct totals_sum *last =
		source == TOTALS_FROM_RING ? &state->last_from_ring : &state->last_read;
	struct totals_sum sum = { .at = totals->time, .time_ns = overhead_time(totals) };

	if (!state->has_source[source] &&
	    state == g_hash_table_lookup(table->first_of_id, &totals->id))
		table->nr_listeners[source]++;
	state->has_source[source] = true;
	if (sum.at < last->at)
		return;
	for (unsigned int kind = 0; kind < NR_KINDS; kind++)
		sum.count += totals->entries[kind].count;
	state->went_backwards |= sum.count < last->count || sum.time_ns < last->time_ns;
	*last = sum;
}

unsigned int listener_table_count(const struct listener_table *table, enum totals_source source)
{
	return table->nr_listeners[source];
}

struct cpus *listener_table_cpus(const struct listener_table *table,
				 bool (*test)(const struct listener_state *state))
{
	g_autofree bool *found = NULL;
	struct cpus *cpus;
	GHashTableIter iter;
	gpointer key;

	g_hash_table_iter_init(&iter, table->states);
	while (g_hash_table_iter_next(&iter, &key, NULL)) {
		const struct listener_state *state = key;

		if (!test(state))
			continue;
		found = found ? found : g_new0(bool, LEDGER_MAX_CPUS + 1);
		found[state->latest.cpu + 1] = true;
	}
	if (!found)
		return NULL;
	cpus = g_malloc0(sizeof(*cpus) + LEDGER_MAX_CPUS * sizeof(cpus->cpu[0]));
	for (int cpu = 0; cpu < LEDGER_MAX_CPUS; cpu++) {
		if (found[cpu + 1])
			cpus->cpu[cpus->count++] = cpu;
	}
	return cpus;
}
