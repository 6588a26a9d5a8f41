/* SPDX-License-Identifier: GPL-2.0 */
/* What a ledger keeps. Private to ledger/. */
#ifndef PERFX_LEDGER_BOOKS_H
#define PERFX_LEDGER_BOOKS_H

#include "ledger/calibration.h"
#include "ledger/ledger.h"
#include "ledger/notes.h"

#include <math.h>
#include <string.h>

#define LEDGER_MAX_CPUS 8192
#define LEDGER_MAX_LISTENERS 262144 /* each counted once per CPU */
#define LEDGER_MAX_EVENTS 8192

/* Nothing but doubles, so that tallies can be scaled and added as arrays. */
struct tally {
	/* From listeners. */
	double count[NR_KINDS], nested[NR_KINDS], time[NR_KINDS], foreign[NR_KINDS];
	double enabled_ns;
	/* From usage notes. */
	double online_ns, offline_ns, busy_ns, workload_ns, recorder_ns, upkeep_ns;
	double records, bytes, switches;
	double samples[NR_SOURCES];
	double chains, frames, stacks, stack_bytes, stack_room_bytes, stack_frames;
};

struct longest {
	uint64_t ns, at;
};

struct losses {
	double records;
	uint64_t largest, first_at, last_at;
};

enum loss_source {
	LOSS_RECORDS,
	LOSS_NOTES,
	NR_LOSS_SOURCES
};

struct cpu_book {
	int cpu;
	struct tally tally;
	struct longest longest[NR_KINDS];
	struct losses losses[NR_LOSS_SOURCES];
	/* Its row of the timeline. */
	float stall_ns[BILL_MAX_SLOTS], recorder_ns[BILL_MAX_SLOTS], scope_ns[BILL_MAX_SLOTS];
};

/* Slots double in width whenever the run outgrows them. */
struct timeline {
	uint64_t begin, slot_ns;
	/* Until the bill is drawn up, each denominator is the scope's time, stalls included. */
	struct bill_slot slots[BILL_MAX_SLOTS];
};

struct ledger {
	uint64_t from, until;
	/* Indexed by CPU number; NULL for all. */
	bool *wanted_cpus;
	/* struct cpu_book *, or NULL, indexed by CPU number + 1. */
	GPtrArray *cpus;
	/* The latest struct overhead_totals of each listener on each CPU. */
	GHashTable *listeners;
	/* The first of those for each ID. */
	GHashTable *first_of_id;
	uint64_t measured_kinds;
	double buckets[NR_BUCKETS];
	struct timeline timeline;
	/* The span that the notes cover, inside the window. */
	uint64_t begin, end;

	struct run_note run;
	unsigned int nr_runs, nr_ends;
	double setup_ns, finish_ns, ceiling_after_hz;
	/* The CPU time of commands, and that of the scope in all notes, inside the window or not.
	 */
	double command_cpu_ns, noted_scope_ns;
	bool has_usage;
	/* The events no longer have the rates in their notes. */
	bool rate_changed;
	double recorder_ns; /* on all CPUs, wanted or not */
	/* For recordings without a run note. */
	bool follows_tasks;
	GArray *events; /* struct event_note, by index */
	struct calibration calibration;
	bool has_calibration;

	/* When each throttled event was stopped, by stream ID. */
	GHashTable *throttled;
	double throttles, throttled_ns;
	struct payers *payers;
};

static inline double or_zero(double value)
{
	return isnan(value) ? 0 : value;
}

/* @part over @whole, or 0 if there is no whole. */
static inline double fraction(double part, double whole)
{
	return whole > 0 ? part / whole : 0;
}

static inline bool ledger_listened(const struct ledger *ledger)
{
	return ledger->measured_kinds;
}

/* ledger.c */
enum bill_scope ledger_scope(const struct ledger *ledger);
bool ledger_wants(const struct ledger *ledger, uint64_t time, int cpu);
/* Both take -1 too. The first gives NULL for a CPU not seen yet, the second for one not wanted. */
struct cpu_book *ledger_find_cpu(const struct ledger *ledger, int cpu);
struct cpu_book *ledger_open_cpu(struct ledger *ledger, int cpu);
double ledger_since_begin(const struct ledger *ledger, uint64_t time);

/* cost.c */
void tally_add(struct tally *sum, const struct tally *tally, double share);
double tally_samples(const struct tally *tally);
void ledger_tally(const struct ledger *ledger, struct tally *sum);
/* The cost that the kernel did not measure; NAN if none of it is known. */
double cost_estimate(const struct ledger *ledger, const struct tally *tally);
double cost_estimate_spread(const struct ledger *ledger, const struct tally *tally);
/* The time that the scope ran, stalls included. */
double cost_scope_ns(const struct ledger *ledger, const struct tally *tally);
/* The same before cost_scope_factor(), which is known only at the end. */
double cost_noted_scope_ns(const struct ledger *ledger, const struct tally *tally);
/* Events stop before their tasks do: what to multiply the time that they saw by. */
double cost_scope_factor(const struct ledger *ledger);
/* The share of the recorder's time that goes to draining. */
double cost_draining_share(const struct tally *tally);
/* Measured and estimated together, less someone else's part. */
double cost_own_ns(const struct bill_kind *kind);
double cost_denominator(enum bill_scope scope, double scope_ns, double stall_ns);

/* timeline.c */
void timeline_add(struct ledger *ledger, struct cpu_book *book, const struct tally *tally,
		  uint64_t begin, uint64_t end);
void timeline_fill(const struct ledger *ledger, struct bill *bill);

/* trust.c */
void trust_add_noted_losses(struct ledger *ledger, const struct usage_note *usage);
void trust_fill(const struct ledger *ledger, const struct tally *sum, struct bill_trust *trust);

/* payers.c */
void payers_free(struct payers *payers);
void payers_fill(const struct ledger *ledger, struct bill *bill);

/* advice.c */
void advice_fill(const struct ledger *ledger, const struct tally *sum, struct bill *bill);

#endif
