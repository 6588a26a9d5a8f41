/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The carrier payloads that hold all that a bill needs besides the kernel's own records. This is a
 * stored format (Documentation/bill.md). Fields are only ever appended, zero means "not known",
 * and a reader skips the types and trailing bytes that it does not know.
 */
#ifndef PERFX_LEDGER_NOTES_H
#define PERFX_LEDGER_NOTES_H

#include <linux/perf_event.h>
#include <stdint.h>

#define NOTE_VERSION 1

#define RUN_ATTACHED (1U << 0) /* to tasks that were already running */

/* CARRIER_RUN_FACTS opens a run, or a rotated file's span of it. */
struct run_note {
	uint64_t scope; /* enum bill_scope */
	uint64_t flags;
	uint64_t begin; /* on the samples' clock, as all times are */
	uint64_t setup_ns;
	uint64_t interval_ns;
	uint64_t ring_bytes; /* 0 if the run only counts */
	uint64_t page_bytes;
	uint64_t ceiling_hz;
	uint64_t nr_cpus;      /* that the events are opened on; 0 if they are bound to none */
	char unavailable[192]; /* why nothing listens, or "" */
};

#define EVENT_FREQ (1U << 0)
#define EVENT_IN_GROUP (1U << 1) /* and not its leader */
#define EVENT_UNSUPPORTED (1U << 2)
#define EVENT_NAME_CUT (1U << 3)

/* CARRIER_EVENT_FACTS: each event at the start, and again at the end if it can be multiplexed. */
struct event_note {
	uint64_t index;
	uint64_t attr_type, config, sample_type;
	uint64_t flags;
	uint64_t rate; /* 0 if it only counts */
	uint64_t stack_size;
	uint64_t mux_interval_ms;
	uint64_t wanted_ns, running_ns; /* how long it should have counted, and did */
	char pmu[40];
	char name[128];
};

enum sample_source {
	SOURCE_TIMER,
	SOURCE_PMU,
	SOURCE_EVENT, /* software events, tracepoints, probes and breakpoints */
	NR_SOURCES
};

static inline enum sample_source source_of(uint64_t attr_type, uint64_t config)
{
	if (attr_type == PERF_TYPE_SOFTWARE)
		return config <= PERF_COUNT_SW_TASK_CLOCK ? SOURCE_TIMER : SOURCE_EVENT;
	if (attr_type == PERF_TYPE_TRACEPOINT || attr_type == PERF_TYPE_BREAKPOINT)
		return SOURCE_EVENT;
	return SOURCE_PMU;
}

/* CARRIER_USAGE: what happened on one CPU (or -1) between two times. Not running totals. */
struct usage_note {
	int64_t cpu;
	uint64_t begin, end;
	uint64_t online_ns, offline_ns; /* for CPUs that a CPU-wide run covers */
	int64_t busy_ns; /* may be negative: /proc/stat counts in ticks, and catches up later */
	uint64_t workload_ns; /* when no listener tells it */
	uint64_t recorder_ns;
	uint64_t upkeep_ns; /* the part of @recorder_ns that no sample caused */
	uint64_t records, bytes;
	uint64_t samples[NR_SOURCES];
	uint64_t chains, frames;
	uint64_t stacks, stack_bytes; /* as copied */
	uint64_t stack_room_bytes;    /* as reserved in the records */
	uint64_t stack_frames;	      /* that frame pointers would have found in the copies */
	uint64_t switches;   /* its share of the machine's, by busy time; for runs on CPUs */
	uint64_t passes;     /* over the rings */
	uint64_t waiting_ns; /* the part of @recorder_ns between them */
	/* A PERF_RECORD_LOST names its CPU only if samples do. */
	uint64_t lost, largest_loss, first_loss_at, last_loss_at;
};

/* CARRIER_RUN_END */
struct end_note {
	uint64_t finish_ns;
	uint64_t ceiling_hz;
	uint64_t command_cpu_ns; /* by wait(), if the run and the file cover all of the command */
};

#endif
