// SPDX-License-Identifier: GPL-2.0
#include "record/file/sources.h"

#define FIELDS_BEFORE_CHAIN                                                             \
	(PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME | \
	 PERF_SAMPLE_ADDR | PERF_SAMPLE_ID | PERF_SAMPLE_STREAM_ID | PERF_SAMPLE_CPU |  \
	 PERF_SAMPLE_PERIOD)
/* The first moves the call chain; the others are of use to the packer and the meter. */
#define FIELDS_TO_PARSE (PERF_SAMPLE_READ | PERF_SAMPLE_BRANCH_STACK | PERF_SAMPLE_STACK_USER)

static void add_source(struct sources *sources, const struct counter *counter, uint64_t stored_id)
{
	struct source *source = g_new(struct source, 1);
	uint64_t fields = counter->event->attr.sample_type;

	*source = (struct source){ .id = counter->id,
				   .stored_id = stored_id,
				   .attr = &counter->event->attr };
	if (!(fields & FIELDS_TO_PARSE))
		source->ip_at = fields & PERF_SAMPLE_IDENTIFIER ? 2 : 1;
	if (fields & PERF_SAMPLE_CALLCHAIN)
		source->chain_at = 1 + __builtin_popcountll(fields & FIELDS_BEFORE_CHAIN);
	g_hash_table_insert(sources->by_id, &source->id, source);
	sources->last = source;
}

static void describe(struct sources *sources)
{
	struct writer_event *leader = NULL;

	sources->described = g_new0(struct writer_event, sources->events->len);
	for (guint i = 0; i < sources->events->len; i++) {
		const struct event *event = sources->events->pdata[i];
		const GArray *ids = g_hash_table_lookup(sources->ids, event);
		struct writer_event *described = &sources->described[i];

		described->attr = event->attr;
		described->name = event->name;
		described->ids = (const void *)ids->data;
		described->nr_ids = ids->len;
		if (!leader || event->leader == event)
			leader = described;
		else
			leader->group_size = described - leader + 1;
		if (event->attr.task)
			sources->side_band = &event->attr;
	}
}

struct sources *sources_new(GPtrArray *events, const GPtrArray *counters)
{
	struct sources *sources = g_new0(struct sources, 1);

	sources->events = g_ptr_array_ref(events);
	sources->by_id = g_hash_table_new_full(g_int64_hash, g_int64_equal, NULL, g_free);
	sources->ids = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_array_unref);
	for (guint i = 0; i < events->len; i++)
		g_hash_table_insert(sources->ids, events->pdata[i],
				    g_array_new(false, false, sizeof(uint64_t)));
	for (guint i = 0; i < counters->len; i++) {
		const struct counter *counter = counters->pdata[i];

		g_array_append_val(g_hash_table_lookup(sources->ids, counter->event), counter->id);
		add_source(sources, counter, counter->id);
	}
	describe(sources);
	return sources;
}

bool sources_add_latecomer(struct sources *sources, const struct counter *counter)
{
	const GArray *ids = g_hash_table_lookup(sources->ids, counter->event);

	if (!ids->len)
		return false;
	add_source(sources, counter, g_array_index(ids, uint64_t, 0));
	sources->has_latecomers = true;
	return true;
}

const struct source *sources_find(struct sources *sources, uint64_t id)
{
	const struct source *source = g_hash_table_lookup(sources->by_id, &id);

	if (source)
		sources->last = source;
	return source;
}

static void rename_id(struct sources *sources, uint64_t *id)
{
	const struct source *source = sources_find(sources, *id);

	if (source)
		*id = source->stored_id;
}

void sources_rename(struct sources *sources, struct perf_event_header *record)
{
	uint64_t *words = (uint64_t *)record;

	if (sources->side_band->sample_type & PERF_SAMPLE_IDENTIFIER)
		rename_id(sources, &words[identifier_at(record)]);
	if (record->type == PERF_RECORD_LOST)
		rename_id(sources, &words[1]);
	if (record->type == PERF_RECORD_THROTTLE || record->type == PERF_RECORD_UNTHROTTLE)
		rename_id(sources, &words[2]);
}

void sources_free(struct sources *sources)
{
	if (!sources)
		return;
	g_ptr_array_unref(sources->events);
	g_hash_table_unref(sources->by_id);
	g_hash_table_unref(sources->ids);
	g_free(sources->described);
	g_free(sources);
}
