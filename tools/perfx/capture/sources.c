// SPDX-License-Identifier: GPL-2.0
#include "capture/sources.h"

static void add_source(struct sources *sources, const struct counter *counter, uint64_t stored_id)
{
	struct source *source = g_new(struct source, 1);

	*source = (struct source){ counter->id, stored_id, &counter->event->attr };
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
	const struct source *source = sources->last;

	if (source->id != id)
		source = g_hash_table_lookup(sources->by_id, &id);
	if (source)
		sources->last = source;
	return source;
}

/* Where PERF_SAMPLE_IDENTIFIER lies, in u64s from the record's start. */
static size_t identifier_at(const struct perf_event_header *record)
{
	return record->type == PERF_RECORD_SAMPLE ? 1 : record->size / sizeof(uint64_t) - 1;
}

const struct source *sources_of(struct sources *sources, const struct perf_event_header *record)
{
	/* Only a lone event goes without an identifier. */
	if (sources->events->len == 1)
		return sources->last;
	return sources_find(sources, ((const uint64_t *)record)[identifier_at(record)]);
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
