/* SPDX-License-Identifier: GPL-2.0 */
/* What a recording says about itself: its events, and the machine that it was made on. */
#ifndef PERFX_PERFDATA_RECORDING_H
#define PERFX_PERFDATA_RECORDING_H

#include "perfdata/records.h"
#include "perfdata/sample.h"

/* A file that exceeds one of these limits is refused. */
#define RECORDING_CPUS_MAX 65536
#define RECORDING_EVENTS_MAX 16384
#define RECORDING_IDS_MAX (4 << 20)
#define RECORDING_WORDS_MAX 1048576
#define RECORDING_FEATURE_SIZE_MAX (64 << 20)
#define RECORDING_APPENDIX_SIZE_MAX (256 << 20)

struct recorded_event {
	/* What an older writer did not have is 0. attr.size is as stored. */
	struct perf_event_attr attr;
	struct sample_layout layout;
	unsigned int index;
	/* NULL if the file gives none. */
	char *name;
	/* The index of its group's leader, or its own. */
	unsigned int leader;
	/* For a leader, the number of events in its group, itself included. Otherwise 0. */
	unsigned int group_size;
	/* The number of its IDs: one for each descriptor. */
	size_t nr_ids;
};

/* One open file descriptor of an event. */
struct recorded_id {
	uint64_t id;
	struct recorded_event *event;
	/* The counter's value in the last sample that had it. */
	uint64_t last_value;
};

/* What the file does not give is NULL or 0. In pipe mode it fills in as records are read. */
struct recording {
	GPtrArray *events; /* struct recorded_event */
	GArray *build_ids; /* struct recorded_build_id */
	GBytes *tracing_data;
	uint64_t tracing_data_offset;
	char *hostname;
	char *os_release;
	char *tool_version;
	char *arch; /* as uname -m */
	char *cpu_description;
	char *cpu_id;
	char **command_line;
	uint32_t cpus_available;
	uint32_t cpus_online;
	uint64_t memory_kb;
	uint64_t first_sample_time;
	uint64_t last_sample_time;
	/* One moment, as the time of day and on the samples' clock. */
	uint64_t reference_time_of_day, reference_time;
	/* The file's modification time. */
	struct timespec written_at;
	bool pipe_mode;
	bool compressed;
	bool has_hardware_trace;
	/* Another recording follows it in the same input, as after "cat a b", and is not read. */
	bool is_followed;
	bool is_directory_index;
	bool by_perfx;

	/* Private */
	GHashTable *ids;
	struct recorded_id *recent_ids[256];
	GStringChunk *paths;
	size_t build_id_bytes;
};

void recording_init(struct recording *recording);
void recording_clear(struct recording *recording);

static inline struct recorded_event *recording_event(const struct recording *recording,
						     unsigned int index)
{
	return recording->events->pdata[index];
}

/* Converts a sample's time to nanoseconds since 1970. Returns 0 if that cannot be done. */
static inline uint64_t recording_time_of_day(const struct recording *recording, uint64_t time)
{
	return recording->reference_time_of_day && time
		       ? recording->reference_time_of_day + (time - recording->reference_time)
		       : 0;
}

/*
 * Adds an event from a stored attr of any size, and its u64 IDs. Fails if either is damaged, or
 * past the limits above.
 */
bool recording_add_event(struct recording *recording, struct cursor attr, struct cursor ids,
			 GError **error);

/* Returns NULL if no event has this ID. */
struct recorded_id *recording_find_id(struct recording *recording, uint64_t id);

/* Reads one build_id_record. If it is damaged, @cursor fails. */
void recording_add_build_id(struct recording *recording, struct cursor *cursor);

/* Reads a header feature's body, and fails if it is damaged. Unknown features are ignored. */
bool recording_add_feature(struct recording *recording, uint64_t feature, struct cursor body,
			   GError **error);

/* Returns false for a feature that recording_add_feature() would ignore. */
bool recording_wants_feature(uint64_t feature);

#endif
