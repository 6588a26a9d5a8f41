/* SPDX-License-Identifier: GPL-2.0 */
/* Which event a record came from, by the ID in it. */
#ifndef PERFX_RECORD_FILE_EVENT_IDS_H
#define PERFX_RECORD_FILE_EVENT_IDS_H

#include "counters/counters.h"
#include "perfdata/writer.h"

struct event_id {
	uint64_t id;
	/*
	 * The ID that the file's head gives for it. For a counter opened later, on a
	 * CPU that came back, that is an earlier counter's, and differs from @id.
	 */
	uint64_t stored_id;
	const struct perf_event_attr *attr;
	/*
	 * Where its samples have their address (the time is two further) and the size of their
	 * call chain, in u64s. @ip_at is 0 if they must be parsed; @chain_at if they have no chain.
	 */
	uint8_t ip_at, chain_at;
};

struct event_ids {
	/* struct event *, borrowed, in the file's order; and a writer_event for each. */
	GPtrArray *events;
	struct writer_event *described;
	/* The attr that asks for the side-band records. */
	const struct perf_event_attr *side_band;
	/* Some @stored_id differs from its @id. */
	bool has_late_ids;

	GHashTable *by_id;
	/* From each event to a GArray of its IDs. */
	GHashTable *ids;
	const struct event_id *last;
};

/* @counters holds struct counter *. Takes a reference to @events. */
struct event_ids *event_ids_new(GPtrArray *events, const GPtrArray *counters);
/* False if the file's head has no ID for the counter's event. */
bool event_ids_add_late(struct event_ids *event_ids, const struct counter *counter);
/* NULL for an ID that is not ours. */
const struct event_id *event_ids_find(struct event_ids *event_ids, uint64_t id);

/* Where PERF_SAMPLE_IDENTIFIER lies, in u64s from the record's start. */
static inline size_t identifier_at(const struct perf_event_header *record)
{
	return record->type == PERF_RECORD_SAMPLE ? 1 : record->size / sizeof(uint64_t) - 1;
}

/* The source of a kernel record. */
static inline const struct event_id *event_ids_of_record(struct event_ids *event_ids,
							 const struct perf_event_header *record)
{
	uint64_t id = ((const uint64_t *)record)[identifier_at(record)];

	/* Only a lone event goes without an identifier. */
	if (id == event_ids->last->id || event_ids->events->len == 1)
		return event_ids->last;
	return event_ids_find(event_ids, id);
}

/* Replaces a latecomer's ID in @record. */
void event_ids_rename(struct event_ids *event_ids, struct perf_event_header *record);
void event_ids_free(struct event_ids *event_ids);

#endif
