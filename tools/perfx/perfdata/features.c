// SPDX-License-Identifier: GPL-2.0
/* Reads the header features that perfx uses. A later copy of a feature replaces an earlier one. */
#include "perfdata/recording.h"

/* Replaces *@string. */
static void read_string(struct cursor *body, char **string)
{
	uint32_t size = cursor_u32(body);
	const char *text = cursor_take(body, size);

	if (!text)
		return;
	g_free(*string);
	*string = g_strndup(text, strnlen(text, size));
}

static void read_tracing_data(struct recording *recording, struct cursor *body)
{
	g_bytes_unref(recording->tracing_data);
	recording->tracing_data = g_bytes_new(body->at, cursor_left(body));
	recording->tracing_data_offset = cursor_offset(body);
}

static void read_build_ids(struct recording *recording, struct cursor *body)
{
	/* In a pipe, padding may follow. */
	while (cursor_left(body) >= sizeof(struct perf_event_header))
		recording_add_build_id(recording, body);
}

static void read_cpu_counts(struct recording *recording, struct cursor *body)
{
	uint32_t available = cursor_u32(body);
	uint32_t online = cursor_u32(body);

	if (MAX(available, online) > RECORDING_CPUS_MAX) {
		cursor_reject(body, "more CPUs than the limit of " G_STRINGIFY(RECORDING_CPUS_MAX));
		return;
	}
	/* Old versions of perf wrote them the other way round. */
	recording->cpus_available = MAX(available, online);
	recording->cpus_online = MIN(available, online);
}

static void read_memory(struct recording *recording, struct cursor *body)
{
	recording->memory_kb = cursor_u64(body);
}

static void read_command_line(struct recording *recording, struct cursor *body)
{
	g_autoptr(GStrvBuilder) words = g_strv_builder_new();
	uint32_t count = cursor_u32(body);

	if (count > RECORDING_WORDS_MAX)
		cursor_reject(body,
			      "more words than the limit of " G_STRINGIFY(RECORDING_WORDS_MAX));
	while (count-- && !body->fault) {
		g_autofree char *word = NULL;

		read_string(body, &word);
		if (word)
			g_strv_builder_add(words, word);
	}
	g_strfreev(recording->command_line);
	recording->command_line = g_strv_builder_end(words);
}

/* A description belongs to the event that has its first ID or, failing that, its index. */
static struct recorded_event *described_event(struct recording *recording, const void *ids,
					      uint32_t nr_ids, uint32_t index)
{
	struct cursor first = cursor_over(ids, nr_ids * sizeof(uint64_t), 0, "");
	struct recorded_id *id = nr_ids ? recording_find_id(recording, cursor_u64(&first)) : NULL;

	if (id)
		return id->event;
	return index < recording->events->len ? recording_event(recording, index) : NULL;
}

static void read_event_names(struct recording *recording, struct cursor *body)
{
	uint32_t count = cursor_u32(body);
	uint32_t attr_size = cursor_u32(body);

	for (uint32_t i = 0; i < count; i++) {
		g_autofree char *name = NULL;
		struct recorded_event *event;
		const void *ids;
		uint32_t nr_ids;

		cursor_take(body, attr_size);
		nr_ids = cursor_u32(body);
		read_string(body, &name);
		ids = cursor_array(body, nr_ids, sizeof(uint64_t));
		if (body->fault)
			return;
		event = described_event(recording, ids, nr_ids, i);
		if (event && name && *name) {
			g_free(event->name);
			event->name = g_steal_pointer(&name);
		}
	}
}

static void read_groups(struct recording *recording, struct cursor *body)
{
	uint64_t taken = 0;

	for (uint32_t count = cursor_u32(body); count; count--) {
		uint64_t leader, size;

		cursor_take(body, cursor_u32(body));
		leader = cursor_u32(body);
		size = cursor_u32(body);
		if (body->fault)
			return;
		/* perf inject may have dropped events and kept their group. */
		if (!size || leader < taken || leader + size > recording->events->len)
			continue;
		recording_event(recording, leader)->group_size = size;
		for (taken = leader; taken < leader + size; taken++)
			recording_event(recording, taken)->leader = leader;
	}
}

static void read_sample_times(struct recording *recording, struct cursor *body)
{
	recording->first_sample_time = cursor_u64(body);
	recording->last_sample_time = cursor_u64(body);
}

static void read_clock_data(struct recording *recording, struct cursor *body)
{
	if (cursor_u32(body) != CLOCK_DATA_VERSION)
		return;
	/* The clock's ID is also in each attr. */
	cursor_u32(body);
	recording->reference_time_of_day = cursor_u64(body);
	recording->reference_time = cursor_u64(body);
}

static void read_directory_format(struct recording *recording, struct cursor *body)
{
	recording->is_directory_index = cursor_u64(body);
}

static const struct feature_reader {
	const char *what;
	/* If @read is NULL, the feature is one string, stored at the offset @member. */
	void (*read)(struct recording *recording, struct cursor *body);
	size_t member;
} readers[] = {
#define STRING_FEATURE(what, name)                           \
	{                                                    \
		what, NULL, offsetof(struct recording, name) \
	}
	[FEATURE_TRACING_DATA] = { "tracing data", read_tracing_data, 0 },
	[FEATURE_BUILD_ID] = { "list of build IDs", read_build_ids, 0 },
	[FEATURE_HOSTNAME] = STRING_FEATURE("host name", hostname),
	[FEATURE_OSRELEASE] = STRING_FEATURE("kernel release", os_release),
	[FEATURE_VERSION] = STRING_FEATURE("tool version", tool_version),
	[FEATURE_ARCH] = STRING_FEATURE("architecture", arch),
	[FEATURE_NRCPUS] = { "CPU count", read_cpu_counts, 0 },
	[FEATURE_CPUDESC] = STRING_FEATURE("CPU description", cpu_description),
	[FEATURE_CPUID] = STRING_FEATURE("CPU ID", cpu_id),
	[FEATURE_TOTAL_MEM] = { "memory size", read_memory, 0 },
	[FEATURE_CMDLINE] = { "command line", read_command_line, 0 },
	[FEATURE_EVENT_DESC] = { "list of event names", read_event_names, 0 },
	[FEATURE_GROUP_DESC] = { "list of groups", read_groups, 0 },
	[FEATURE_SAMPLE_TIME] = { "sample time span", read_sample_times, 0 },
	[FEATURE_DIR_FORMAT] = { "directory format", read_directory_format, 0 },
	[FEATURE_CLOCK_DATA] = { "time of day", read_clock_data, 0 },
};

bool recording_wants_feature(uint64_t feature)
{
	return feature < G_N_ELEMENTS(readers) && readers[feature].what;
}

bool recording_add_feature(struct recording *recording, uint64_t feature, struct cursor body,
			   GError **error)
{
	const struct feature_reader *reader;

	/* perf leaves a feature empty where the machine had nothing to tell. */
	if (!recording_wants_feature(feature) || !cursor_left(&body))
		return true;
	reader = &readers[feature];
	body.what = reader->what;
	if (reader->read)
		reader->read(recording, &body);
	else
		read_string(&body, G_STRUCT_MEMBER_P(recording, reader->member));
	return cursor_check(&body, error);
}
