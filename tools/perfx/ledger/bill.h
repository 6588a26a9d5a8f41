/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What profiling cost. Documentation/bill.md explains the parts. Times are nanoseconds, and
 * every double is NAN where it is unknown.
 */
#ifndef PERFX_LEDGER_BILL_H
#define PERFX_LEDGER_BILL_H

#include "perfdata/overhead.h"

enum bill_scope {
	SCOPE_TASKS,   /* a command, -p or -t: the percentage is a slowdown */
	SCOPE_CPUS,    /* -a or -C: the percentage is a share of online time */
	SCOPE_CGROUPS, /* -G: billed as tasks are */
};

struct bill_kind {
	double count, time_ns, max_ns;
	double estimated_ns; /* what no hook sees of these operations */
	double foreign_ns;   /* how much of @time_ns served someone else's events */
};

/* The figures that exist for the whole run and for each CPU. */
struct bill_cost {
	double total_ns; /* the sum of the known ones of the next three */
	double measured_ns, estimated_ns, recorder_ns;
	double denominator_ns, percent;
	double busy_ns, busy_percent; /* SCOPE_CPUS only */
	/* How much of @total_ns would shrink in step with perfx's sampling rate. */
	double sampling_ns;
	struct bill_kind kinds[NR_KINDS];
};

struct bill_cpu {
	int cpu;
	struct bill_cost cost;
	double offline_ns;
	double samples;
};

/* The run, cut into at most BILL_MAX_SLOTS equal slots. */
#define BILL_MAX_SLOTS 256

struct bill_slot {
	double kind_ns[NR_KINDS]; /* measured */
	double estimated_ns, recorder_ns, denominator_ns;
};

struct bill_timeline {
	uint64_t begin; /* of the first slot, on the samples' clock */
	uint64_t slot_ns;
	size_t nr_slots;
	struct bill_slot *slots;
	/* In any scope, the share of the time on cpus[i] in slot s: [i * nr_slots + s]. */
	float *cpu_percent;
};

struct bill_stalls {
	double buckets[NR_BUCKETS]; /* bucket N: 2^N to 2^(N+1) - 1 ns */
	double p50_under_ns, p99_under_ns;
	/* The longest single operation, less what was nested in it. */
	double worst_ns;
	double worst_at_ns; /* since the start of the run */
	int worst_cpu;
	unsigned int worst_kind;
};

struct bill_loss {
	int cpu;
	double records;
	double first_at_ns, last_at_ns; /* since the start of the run */
};

struct bill_starved_event {
	char *name;
	double running_percent;
};

/* Whether the profile can be trusted. */
struct bill_trust {
	double lost_records;
	GArray *losses;		   /* struct bill_loss, one per CPU that lost any */
	unsigned int pages_needed; /* the -m that would have held them, or 0 */
	double throttles, throttled_ns;
	double ceiling_before_hz, ceiling_after_hz;
	GArray *multiplexed; /* struct bill_starved_event */
};

struct bill_payer {
	char *name;
	double cost_ns, cpu_ns;
	double percent; /* of its own CPU time */
};

#define BILL_MAX_ADVICE 3

struct bill_advice {
	const char *topic;			/* a stable word for scripts */
	char *reason;				/* one sentence */
	char *change;				/* the exact flag or setting */
	double predicted_ns, predicted_percent; /* the total afterwards */
};

typedef struct bill {
	enum bill_scope scope;
	/* Whether the kernel's figures are there; if not, @unavailable says why. */
	bool available;
	char *unavailable;
	/* Whether a part of the total is unknown; if so, @missing says which, and what to do. */
	bool lower_bound;
	char *missing;
	bool calibrated;
	/* Whether the run's end was seen. */
	bool complete;

	struct bill_cost cost;
	const char *denominator; /* "workload_cpu_time" or "online_cpu_time" */
	double estimated_spread_ns;
	double own_ns, foreign_ns;  /* the total, split by whose events it served */
	double setup_ns, finish_ns; /* CPU time outside the total */
	double elapsed_ns, samples, bytes;
	uint64_t begin; /* of the run, on the samples' clock; 0 if unknown */

	size_t nr_cpus;
	struct bill_cpu *cpus;		  /* ascending */
	const struct bill_cpu *worst_cpu; /* NULL unless SCOPE_CPUS */

	struct bill_timeline timeline;
	struct bill_stalls stalls;
	struct bill_trust trust;
	/* struct bill_payer, the hardest hit first; shared out by samples; may be empty. */
	GArray *commands, *cgroups;
	size_t nr_advice;
	struct bill_advice advice[BILL_MAX_ADVICE];
} bill_t;

void bill_free(struct bill *bill);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(bill_t, bill_free)

/* What budgets, gates and warnings apply to: the worst CPU for SCOPE_CPUS, else the whole. */
const struct bill_cost *bill_judged_cost(const struct bill *bill);

#define BILL_WARNING_PERCENT 5.0

enum gate_verdict {
	GATE_PASSED,   /* exit 0 */
	GATE_UNPROVEN, /* exit 1 */
	GATE_OVER,     /* exit 3 */
};

/* --max-overhead. *@why is always set, to one sentence that the caller frees. */
enum gate_verdict bill_gate(const struct bill *bill, double max_percent, bool file_complete,
			    char **why);

#endif
