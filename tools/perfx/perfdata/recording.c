// SPDX-License-Identifier: GPL-2.0
#include "perfdata/recording.h"

static void free_event(void *data)
{
	struct recorded_event *event = data;

	g_free(event->name);
	g_free(event);
}

void recording_init(struct recording *recording)
{
	*recording = (struct recording){
		.events = g_ptr_array_new_with_free_func(free_event),
		.build_ids = g_array_new(false, false, sizeof(struct recorded_build_id)),
		.ids = g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, NULL),
		.paths = g_string_chunk_new(4096),
	};
}

void recording_clear(struct recording *recording)
{
	g_ptr_array_unref(recording->events);
	g_array_unref(recording->build_ids);
	g_hash_table_unref(recording->ids);
	g_string_chunk_free(recording->paths);
	g_bytes_unref(recording->tracing_data);
	g_free(recording->hostname);
	g_free(recording->os_release);
	g_free(recording->tool_version);
	g_free(recording->arch);
	g_free(recording->cpu_description);
	g_free(recording->cpu_id);
	g_strfreev(recording->command_line);
}

static void add_id(struct recording *recording, uint64_t id, struct recorded_event *event)
{
	struct recorded_id *entry;

	if (g_hash_table_contains(recording->ids, &id))
		return;
	entry = g_new(struct recorded_id, 1);
	*entry = (struct recorded_id){ .id = id, .event = event };
	g_hash_table_add(recording->ids, entry);
}

bool recording_add_event(struct recording *recording, struct cursor attr, struct cursor ids,
			 GError **error)
{
	size_t nr_ids = cursor_left(&ids) / sizeof(uint64_t);
	struct recorded_event *event;

	if (cursor_left(&attr) < PERF_ATTR_SIZE_VER0)
		return fail_damaged(error, "event", cursor_offset(&attr),
				    "its attributes have fewer than %d bytes", PERF_ATTR_SIZE_VER0);
	if (recording->events->len == RECORDING_EVENTS_MAX)
		return fail_damaged(error, "event", cursor_offset(&attr),
				    "more events than the limit of %d", RECORDING_EVENTS_MAX);
	if (nr_ids > RECORDING_IDS_MAX - g_hash_table_size(recording->ids))
		return fail_damaged(error, "event", cursor_offset(&ids),
				    "more event IDs than the limit of %d", RECORDING_IDS_MAX);

	event = g_new0(struct recorded_event, 1);
	cursor_struct(&attr, &event->attr, sizeof(event->attr), cursor_left(&attr));
	event->layout = sample_layout_of(&event->attr);
	event->nr_ids = nr_ids;
	event->index = event->leader = recording->events->len;
	g_ptr_array_add(recording->events, event);
	while (nr_ids--)
		add_id(recording, cursor_u64(&ids), event);
	return true;
}

struct recorded_id *recording_find_id(struct recording *recording, uint64_t id)
{
	struct recorded_id **recent =
		&recording->recent_ids[id % G_N_ELEMENTS(recording->recent_ids)];

	if (!*recent || (*recent)->id != id)
		*recent = g_hash_table_lookup(recording->ids, &id);
	return *recent;
}

void recording_add_build_id(struct recording *recording, struct cursor *cursor)
{
	struct recorded_build_id entry;

	build_id_record_parse(cursor, &entry);
	recording->build_id_bytes += sizeof(entry) + strlen(entry.path);
	if (recording->build_id_bytes > RECORDING_FEATURE_SIZE_MAX)
		cursor_reject(cursor, "the build IDs take more than the limit of 64 MiB");
	if (cursor->fault)
		return;
	entry.path = g_string_chunk_insert(recording->paths, entry.path);
	g_array_append_val(recording->build_ids, entry);
}
