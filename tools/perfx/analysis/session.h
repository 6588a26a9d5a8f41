/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A session, as in perf, is one pass over a recording. It follows tasks and mappings, feeds the
 * symbolizer and the ledger, and returns the samples in time order.
 */
#ifndef PERFX_ANALYSIS_SESSION_H
#define PERFX_ANALYSIS_SESSION_H

#include "analysis/tasks.h"
#include "base/cpus.h"
#include "ledger/ledger.h"
#include "perfdata/mode_times.h"
#include "perfdata/rate_change.h"
#include "perfdata/reader.h"

#define RATE_CHANGES_KEPT 100000

/* A field that is 0 or NULL lets every sample through. */
struct sample_filter {
	/* The time span and the CPUs narrow the bill too. Both ends of the span are included. */
	uint64_t from, until;
	/* That end counts from the start of the run, until session.begin is known. */
	bool from_is_offset, until_is_offset;
	struct cpus *cpus;
	/* Sets of int32_t, and of strings. */
	GHashTable *pids, *tids, *comms;
};

struct session_options {
	/* Borrowed for as long as the session lives. */
	struct sample_filter filter;
	struct symbolizer_options symbols;
	/* Tell the ledger who was running, which only the full bill uses. */
	bool task_activity;
	/* Called now and then with reader_progress(). May be NULL. */
	void (*progress)(void *context, double share);
	void *progress_context;
};

/*
 * A sample, with its event and its task looked up. A sample that carries a group's counters
 * (PERF_SAMPLE_READ) gives one of these for each counter that has advanced.
 */
struct resolved_sample {
	const struct sample *sample;
	/* The event that took the sample, and the one that it counts for. */
	const struct perf_event_attr *attr;
	const struct recorded_event *event;
	uint64_t period;
	const struct task *task;
	/* Whether it passes the filters on tasks. It has already passed those on time and CPU. */
	bool selected;
};

struct session_totals {
	/* SAMPLE records that pass every filter. */
	uint64_t samples;
	/* How many of those name no event of the file, and so cannot be parsed. */
	uint64_t stray_samples;
	uint64_t lost_records;
	uint64_t records[RECORD_TYPE_LIMIT];
};

typedef struct session {
	struct reader *reader;
	struct recording *recording;
	struct symbolizer *symbolizer;
	struct ledger *ledger;
	struct session_totals totals;
	/* struct rate_change: the first RATE_CHANGES_KEPT. */
	GArray *rate_changes;
	/* Zero unless the recording states them. */
	struct mode_times mode_times;
	/*
	 * When the run began: as perfx noted it, or else at the first record that has a time. Once
	 * all is read, also when it ended. Both are 0 if nothing has a time.
	 */
	uint64_t begin, end;
	/* The earliest time in the file. A rotated file can have samples from before its run. */
	uint64_t earliest;

	/* Private */
	struct session_options options;
	struct tasks *tasks;
	struct tracepoints *tracepoints;
	struct deferred_chains *deferred;
	struct address_space *nowhere;
	GHashTable *cgroups;
	GStringChunk *cgroup_paths;
	unsigned int events_seen, build_ids_seen, records_seen;
	uint64_t lost_in_rings, lost_in_summaries;
	struct resolved_sample resolved;
	unsigned int counters_left;
} session_t;

/* Takes ownership of @reader, even on failure. Fails only if symbolizer_new() does. */
struct session *session_new(struct reader *reader, const struct session_options *options,
			    GError **error);
void session_free(struct session *session);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(session_t, session_free)

/*
 * Returns the next sample, valid until the next call. At the end it returns NULL, with an error if
 * the file was damaged, as reader_next() does.
 */
const struct resolved_sample *session_next(struct session *session, GError **error);

/* Returns the space in which to look up an address that has this PERF_RECORD_MISC_* mode. */
struct address_space *session_space(const struct session *session,
				    const struct resolved_sample *resolved, unsigned int cpumode);

/* Returns the interned path of a cgroup, or NULL if the recording does not give it. */
const char *session_cgroup(const struct session *session, uint64_t id);

/* Returns the event's name, which is valid until the next record is read. */
const char *session_event_name(struct session *session, const struct recorded_event *event);

/* Appends a tracepoint sample's fields as the kernel would print them. The text is not escaped. */
void session_append_trace(struct session *session, const struct resolved_sample *resolved,
			  GString *out);

/* The rest is shared by session.c and sideband.c only. */
bool session_take_record(struct session *session, const struct record *record, GError **error);
void session_note_time(struct session *session, uint64_t time);
bool session_in_window(const struct session *session, const struct sample *sample);
void session_note_activity(struct session *session, const struct record *record,
			   const struct task *task);

#endif
