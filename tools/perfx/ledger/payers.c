// SPDX-License-Identifier: GPL-2.0
/*
 * Who paid. The kernel knows the CPU that perf work ran on, not the task. So each kind's time on a
 * CPU is shared out by the records that are the best evidence of who met that kind of work there.
 */
#include "ledger/books.h"

#define MAX_PAYERS_SHOWN 10
/* With fewer samples, a task's own CPU time is too uncertain to rank it by. */
#define MIN_SAMPLES 10
#define MAX_WITNESSES (1U << 20)

enum evidence {
	BY_TIME, /* the periods of one timer or PMU event */
	BY_TIMER_SAMPLES,
	BY_PMU_SAMPLES,
	BY_KERNEL_SAMPLES, /* timer and PMU samples that found the task in the kernel */
	BY_ANY_SAMPLES,
	BY_SOFTWARE_SAMPLES,
	BY_TRACE_SAMPLES,
	BY_BREAKPOINT_SAMPLES,
	BY_SIDEBAND,
	BY_SWITCHES,
	BY_TASK_RECORDS,
	NR_EVIDENCE
};

static const enum evidence best_evidence[NR_KINDS] = {
	[PERF_NMI_OVERHEAD] = BY_PMU_SAMPLES,
	[PERF_MUX_OVERHEAD] = BY_TIME,
	[PERF_SB_OVERHEAD] = BY_SIDEBAND,
	[PERF_TIMER_OVERHEAD] = BY_TIMER_SAMPLES,
	[PERF_UNWIND_OVERHEAD] = BY_ANY_SAMPLES,
	[PERF_SCHED_OVERHEAD] = BY_SWITCHES,
	[PERF_INHERIT_OVERHEAD] = BY_TASK_RECORDS,
	[PERF_TICK_OVERHEAD] = BY_TIME,
	[PERF_DEFERRED_OVERHEAD] = BY_ANY_SAMPLES,
	[PERF_CONTROL_OVERHEAD] = BY_TIME,
	[PERF_SWEVENT_OVERHEAD] = BY_SOFTWARE_SAMPLES,
	[PERF_TRACEPOINT_OVERHEAD] = BY_TRACE_SAMPLES,
	[PERF_KPROBE_OVERHEAD] = BY_TRACE_SAMPLES,
	[PERF_UPROBE_OVERHEAD] = BY_TRACE_SAMPLES,
	[PERF_BREAKPOINT_OVERHEAD] = BY_BREAKPOINT_SAMPLES,
	[KIND_OTHER] = BY_TIME,
};

/* One command in one cgroup on one CPU. */
struct witness {
	const char *comm, *cgroup;
	int cpu;
	bool idle;
	double evidence[NR_EVIDENCE];
};

struct payers {
	GHashTable *witnesses;
	struct witness *last;
	/* Only samples name a cgroup. Other records get the one that their command was last in. */
	GHashTable *last_cgroups;
	/* The event whose periods stand for time. */
	const struct perf_event_attr *clock;
};

static guint witness_hash(gconstpointer key)
{
	const struct witness *witness = key;

	return (g_direct_hash(witness->comm) * 31 + g_direct_hash(witness->cgroup)) * 31 +
	       (guint)witness->cpu;
}

static gboolean witness_equal(gconstpointer left, gconstpointer right)
{
	const struct witness *a = left, *b = right;

	return a->comm == b->comm && a->cgroup == b->cgroup && a->cpu == b->cpu &&
	       a->idle == b->idle;
}

void payers_free(struct payers *payers)
{
	if (!payers)
		return;
	g_hash_table_unref(payers->witnesses);
	g_hash_table_unref(payers->last_cgroups);
	g_free(payers);
}

static struct witness *find_witness(struct payers *payers, const struct sighting *sighting)
{
	struct witness key = {
		sighting->comm, sighting->cgroup, sighting->cpu, sighting->idle, {}
	};

	if (!key.cgroup)
		key.cgroup = g_hash_table_lookup(payers->last_cgroups, key.comm);
	if (payers->last && witness_equal(payers->last, &key))
		return payers->last;
	if (sighting->cgroup)
		g_hash_table_insert(payers->last_cgroups, (char *)key.comm, (char *)key.cgroup);
	payers->last = g_hash_table_lookup(payers->witnesses, &key);
	if (!payers->last && g_hash_table_size(payers->witnesses) < MAX_WITNESSES) {
		payers->last = g_memdup2(&key, sizeof(key));
		g_hash_table_add(payers->witnesses, payers->last);
	}
	return payers->last;
}

static void witness_sample(struct payers *payers, double *evidence, const struct sighting *sighting)
{
	const struct perf_event_attr *attr = sighting->attr;
	enum sample_source source = source_of(attr->type, attr->config);

	evidence[BY_ANY_SAMPLES]++;
	if (source != SOURCE_EVENT) {
		evidence[source == SOURCE_TIMER ? BY_TIMER_SAMPLES : BY_PMU_SAMPLES]++;
		evidence[BY_KERNEL_SAMPLES] += sighting->in_kernel && !sighting->idle;
		if (!payers->clock)
			payers->clock = attr;
		if (attr == payers->clock)
			evidence[BY_TIME] += (double)MAX(sighting->period, 1);
	} else if (attr->type == PERF_TYPE_SOFTWARE) {
		evidence[BY_SOFTWARE_SAMPLES]++;
		evidence[BY_SWITCHES] += attr->config == PERF_COUNT_SW_CONTEXT_SWITCHES;
	} else {
		evidence[attr->type == PERF_TYPE_BREAKPOINT ? BY_BREAKPOINT_SAMPLES
							    : BY_TRACE_SAMPLES]++;
	}
}

void ledger_add_sighting(struct ledger *ledger, const struct sighting *sighting)
{
	uint32_t type = sighting->record_type;
	struct witness *witness;

	/* A record without a time was made up from /proc, and cost the kernel nothing. */
	if ((ledger->nr_runs && ledger->run.scope != SCOPE_CPUS) || !sighting->time ||
	    sighting->cpu < 0 || !ledger_wants(ledger, sighting->time, sighting->cpu))
		return;
	if (!ledger->payers) {
		ledger->payers = g_new0(struct payers, 1);
		ledger->payers->witnesses =
			g_hash_table_new_full(witness_hash, witness_equal, g_free, NULL);
		ledger->payers->last_cgroups = g_hash_table_new(NULL, NULL);
	}
	witness = find_witness(ledger->payers, sighting);
	if (!witness)
		return;
	if (type == PERF_RECORD_SAMPLE) {
		witness_sample(ledger->payers, witness->evidence, sighting);
		return;
	}
	witness->evidence[BY_SIDEBAND]++;
	witness->evidence[BY_SWITCHES] +=
		type == PERF_RECORD_SWITCH || type == PERF_RECORD_SWITCH_CPU_WIDE;
	witness->evidence[BY_TASK_RECORDS] += type == PERF_RECORD_FORK || type == PERF_RECORD_EXIT;
}

/* What one unit of each evidence is worth on one CPU. */
struct rates {
	double evidence[NR_EVIDENCE];
	double busy_weight; /* BY_TIME, without the idle task */
	double cost_ns[NR_EVIDENCE];
	double cpu_ns;
};

/* Work that strikes at any moment falls on tasks by their time; the rest, by what they ask for. */
static enum evidence fallback_evidence(unsigned int kind)
{
	switch (best_evidence[kind]) {
	case BY_TIME:
	case BY_TIMER_SAMPLES:
	case BY_PMU_SAMPLES:
	case BY_ANY_SAMPLES:
		return BY_TIME;
	default:
		return BY_KERNEL_SAMPLES;
	}
}

static void share_out(struct rates *rates, double ns, enum evidence first, enum evidence second)
{
	const enum evidence choices[] = { first, second, BY_TIME, BY_ANY_SAMPLES };

	for (size_t i = 0; i < G_N_ELEMENTS(choices); i++) {
		if (rates->evidence[choices[i]] > 0) {
			rates->cost_ns[choices[i]] += ns / rates->evidence[choices[i]];
			return;
		}
	}
}

static void set_rates(const struct ledger *ledger, const struct bill_cpu *cpu, struct rates *rates)
{
	const struct perf_event_attr *clock = ledger->payers->clock;
	const struct bill_cost *cost = &cpu->cost;

	for (unsigned int i = 0; i < NR_KINDS; i++) {
		const struct bill_kind *kind = &cost->kinds[i];
		double own_ns = cost_own_ns(kind);
		enum evidence best = best_evidence[i], fallback = fallback_evidence(i);

		share_out(rates, own_ns, best, fallback);
		/* Our samples say nothing of another profiler's events, but all see a switch. */
		share_out(rates, or_zero(kind->time_ns) + or_zero(kind->estimated_ns) - own_ns,
			  best == BY_SWITCHES || best == BY_TASK_RECORDS ? best : fallback,
			  fallback);
	}
	if (!ledger_listened(ledger))
		share_out(rates, or_zero(cost->estimated_ns), BY_ANY_SAMPLES, BY_TIME);
	if (!clock)
		rates->cpu_ns = NAN;
	else if (source_of(clock->type, clock->config) == SOURCE_TIMER)
		rates->cpu_ns = 1;
	else
		rates->cpu_ns =
			fraction(isnan(cost->busy_ns) ? cost->denominator_ns : cost->busy_ns,
				 rates->busy_weight);
}

struct account {
	double cost_ns, cpu_ns, samples;
};

static void charge(GHashTable *accounts, const char *name, const struct witness *witness,
		   const struct rates *rates)
{
	struct account *account;

	if (!name)
		return;
	account = g_hash_table_lookup(accounts, name);
	if (!account) {
		account = g_new0(struct account, 1);
		g_hash_table_insert(accounts, (char *)name, account);
	}
	for (unsigned int i = 0; i < NR_EVIDENCE; i++)
		account->cost_ns += witness->evidence[i] * rates->cost_ns[i];
	account->cpu_ns += witness->evidence[BY_TIME] * rates->cpu_ns;
	account->samples += isnan(rates->cpu_ns) ? witness->evidence[BY_ANY_SAMPLES]
						 : witness->evidence[BY_TIMER_SAMPLES] +
							   witness->evidence[BY_PMU_SAMPLES];
}

static gint hardest_hit_first(gconstpointer left, gconstpointer right)
{
	const struct bill_payer *a = left, *b = right;

	if (or_zero(a->percent) != or_zero(b->percent))
		return or_zero(a->percent) < or_zero(b->percent) ? 1 : -1;
	if (a->cost_ns != b->cost_ns)
		return a->cost_ns < b->cost_ns ? 1 : -1;
	return strcmp(a->name, b->name);
}

static void rank(GHashTable *accounts, GArray *payers)
{
	GHashTableIter iter;
	gpointer name, value;

	g_hash_table_iter_init(&iter, accounts);
	while (g_hash_table_iter_next(&iter, &name, &value)) {
		const struct account *account = value;
		struct bill_payer payer = { NULL, account->cost_ns, account->cpu_ns, NAN };

		if (account->samples < MIN_SAMPLES || account->cost_ns <= 0)
			continue;
		payer.name = g_strdup(name);
		if (payer.cpu_ns > 0)
			payer.percent = MIN(100 * payer.cost_ns / payer.cpu_ns, 100);
		g_array_append_val(payers, payer);
	}
	g_array_sort(payers, hardest_hit_first);
	g_array_set_size(payers, MIN(payers->len, MAX_PAYERS_SHOWN));
}

static void clear_payer(void *element)
{
	g_free(((struct bill_payer *)element)->name);
}

static GArray *new_payer_array(void)
{
	GArray *payers = g_array_new(FALSE, FALSE, sizeof(struct bill_payer));

	g_array_set_clear_func(payers, clear_payer);
	return payers;
}

/* Indexed by CPU number. */
static struct rates *all_rates(const struct ledger *ledger, const struct bill *bill)
{
	struct rates *rates = g_new0(struct rates, LEDGER_MAX_CPUS);
	GHashTableIter iter;
	gpointer key;

	g_hash_table_iter_init(&iter, ledger->payers->witnesses);
	while (g_hash_table_iter_next(&iter, &key, NULL)) {
		const struct witness *witness = key;

		for (unsigned int i = 0; i < NR_EVIDENCE; i++)
			rates[witness->cpu].evidence[i] += witness->evidence[i];
		if (!witness->idle)
			rates[witness->cpu].busy_weight += witness->evidence[BY_TIME];
	}
	for (size_t i = 0; i < bill->nr_cpus; i++)
		set_rates(ledger, &bill->cpus[i], &rates[bill->cpus[i].cpu]);
	return rates;
}

void payers_fill(const struct ledger *ledger, struct bill *bill)
{
	g_autoptr(GHashTable) commands =
		g_hash_table_new_full(g_str_hash, g_str_equal, NULL, g_free);
	g_autoptr(GHashTable) cgroups =
		g_hash_table_new_full(g_str_hash, g_str_equal, NULL, g_free);
	g_autofree struct rates *rates = NULL;
	GHashTableIter iter;
	gpointer key;

	bill->commands = new_payer_array();
	bill->cgroups = new_payer_array();
	if (!ledger->payers || bill->scope != SCOPE_CPUS)
		return;
	rates = all_rates(ledger, bill);
	g_hash_table_iter_init(&iter, ledger->payers->witnesses);
	while (g_hash_table_iter_next(&iter, &key, NULL)) {
		const struct witness *witness = key;

		if (witness->idle)
			continue;
		charge(commands, witness->comm, witness, &rates[witness->cpu]);
		charge(cgroups,
		       witness->cgroup
			       ? witness->cgroup
			       : g_hash_table_lookup(ledger->payers->last_cgroups, witness->comm),
		       witness, &rates[witness->cpu]);
	}
	rank(commands, bill->commands);
	rank(cgroups, bill->cgroups);
}
