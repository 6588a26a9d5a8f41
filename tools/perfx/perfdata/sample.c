// SPDX-License-Identifier: GPL-2.0
#include "perfdata/sample.h"

#define SAMPLE_ID_FIELDS                                                               \
	(PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_ID | PERF_SAMPLE_STREAM_ID | \
	 PERF_SAMPLE_CPU | PERF_SAMPLE_IDENTIFIER)

/* Few bits are set, and this beats a call into libgcc. */
static unsigned int count_bits(uint64_t bits)
{
	unsigned int count = 0;

	for (; bits; bits &= bits - 1)
		count++;
	return count;
}

static inline uint64_t u64_if(struct cursor *cursor, uint64_t present)
{
	return present ? cursor_u64(cursor) : 0;
}

static inline void parse_task(struct cursor *cursor, uint64_t type, struct sample *sample)
{
	sample->pid = type & PERF_SAMPLE_TID ? (int32_t)cursor_u32(cursor) : -1;
	sample->tid = type & PERF_SAMPLE_TID ? (int32_t)cursor_u32(cursor) : -1;
}

static inline void parse_id_and_cpu(struct cursor *cursor, uint64_t type, struct sample *sample)
{
	if (type & PERF_SAMPLE_ID)
		sample->id = cursor_u64(cursor);
	u64_if(cursor, type & PERF_SAMPLE_STREAM_ID);
	sample->cpu = -1;
	if (type & PERF_SAMPLE_CPU) {
		sample->cpu = (int32_t)cursor_u32(cursor);
		cursor_u32(cursor);
	}
}

static inline void parse_counters(struct cursor *cursor, uint64_t format,
				  struct sample_counters *counters)
{
	unsigned int times = count_bits(
		format & (PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING));
	uint64_t count = 1;

	/* A group has its times once, before the values; a lone counter, after its value. */
	if (format & PERF_FORMAT_GROUP) {
		count = cursor_u64(cursor);
		cursor_array(cursor, times, sizeof(uint64_t));
		times = 0;
	}
	counters->stride = 1 + times + count_bits(format & (PERF_FORMAT_ID | PERF_FORMAT_LOST));
	counters->id_at = format & PERF_FORMAT_ID ? 1 + times : 0;
	counters->values = cursor_array(cursor, count, counters->stride * sizeof(uint64_t));
	counters->count = count;
}

static inline void parse_raw(struct cursor *cursor, struct sample *sample)
{
	sample->raw_size = cursor_u32(cursor);
	if (sample->raw_size % 8 != 4)
		cursor_reject(cursor, "its raw data is not padded");
	sample->raw = cursor_take(cursor, sample->raw_size);
}

static inline void parse_branches(struct cursor *cursor, uint64_t type, struct sample *sample)
{
	uint64_t count = cursor_u64(cursor);

	u64_if(cursor, type & PERF_SAMPLE_BRANCH_HW_INDEX);
	sample->branches = cursor_array(cursor, count, sizeof(*sample->branches));
	sample->nr_branches = count;
	if (type & BRANCH_SAMPLE_COUNTERS)
		cursor_array(cursor, count, sizeof(uint64_t));
}

static inline const uint64_t *parse_regs(struct cursor *cursor, uint64_t mask, uint32_t *abi)
{
	*abi = cursor_u64(cursor);
	return *abi ? cursor_array(cursor, count_bits(mask), sizeof(uint64_t)) : NULL;
}

static inline void parse_user_stack(struct cursor *cursor, struct sample *sample)
{
	uint64_t room = cursor_u64(cursor);
	uint64_t copied;

	if (!room)
		return;
	sample->user_stack = cursor_take(cursor, room);
	copied = cursor_u64(cursor);
	if (copied > room || room % 8)
		cursor_reject(cursor, "its stack copy has an impossible size");
	sample->user_stack_room = room;
	sample->user_stack_size = copied;
}

/* Of the fields after the user stack, perfx uses only the cgroup. */
static inline void parse_cgroup(struct cursor *cursor, const struct perf_event_attr *attr,
				struct sample *sample)
{
	uint64_t type = attr->sample_type;
	uint32_t abi;

	u64_if(cursor, type & PERF_SAMPLE_WEIGHT_TYPE);
	u64_if(cursor, type & PERF_SAMPLE_DATA_SRC);
	u64_if(cursor, type & PERF_SAMPLE_TRANSACTION);
	if (type & PERF_SAMPLE_REGS_INTR)
		parse_regs(cursor, attr->sample_regs_intr, &abi);
	u64_if(cursor, type & PERF_SAMPLE_PHYS_ADDR);
	sample->cgroup = cursor_u64(cursor);
}

/* Takes a copy, so that the parsers' own cursor can stay in registers. */
static bool check_copy(struct cursor cursor, GError **error)
{
	return cursor_check(&cursor, error);
}

bool sample_parse(const struct perf_event_attr *attr, const struct perf_event_header *record,
		  uint64_t offset, struct sample *sample, GError **error)
{
	static const struct sample empty;
	struct cursor cursor = cursor_over(record, record->size, offset, "sample");
	uint64_t type = attr->sample_type;

	*sample = empty;
	sample->cpumode = record->misc & PERF_RECORD_MISC_CPUMODE_MASK;
	cursor_take(&cursor, sizeof(*record));
	sample->id = u64_if(&cursor, type & PERF_SAMPLE_IDENTIFIER);
	sample->ip = u64_if(&cursor, type & PERF_SAMPLE_IP);
	parse_task(&cursor, type, sample);
	sample->time = u64_if(&cursor, type & PERF_SAMPLE_TIME);
	sample->addr = u64_if(&cursor, type & PERF_SAMPLE_ADDR);
	parse_id_and_cpu(&cursor, type, sample);
	sample->period = type & PERF_SAMPLE_PERIOD ? cursor_u64(&cursor) : attr->sample_period;
	if (type & PERF_SAMPLE_READ)
		parse_counters(&cursor, attr->read_format, &sample->counters);
	if (type & PERF_SAMPLE_CALLCHAIN) {
		uint64_t size = cursor_u64(&cursor);

		sample->callchain = cursor_array(&cursor, size, sizeof(uint64_t));
		sample->callchain_size = size;
	}
	if (type & PERF_SAMPLE_RAW)
		parse_raw(&cursor, sample);
	if (type & PERF_SAMPLE_BRANCH_STACK)
		parse_branches(&cursor, attr->branch_sample_type, sample);
	if (type & PERF_SAMPLE_REGS_USER)
		sample->user_regs =
			parse_regs(&cursor, attr->sample_regs_user, &sample->user_regs_abi);
	if (type & PERF_SAMPLE_STACK_USER)
		parse_user_stack(&cursor, sample);
	if (type & PERF_SAMPLE_CGROUP)
		parse_cgroup(&cursor, attr, sample);
	return !cursor.fault || check_copy(cursor, error);
}

size_t sample_id_size(const struct perf_event_attr *attr)
{
	if (!attr->sample_id_all)
		return 0;
	return count_bits(attr->sample_type & SAMPLE_ID_FIELDS) * sizeof(uint64_t);
}

bool sample_id_parse(const struct perf_event_attr *attr, const struct perf_event_header *record,
		     uint64_t offset, struct sample *sample, GError **error)
{
	struct cursor cursor = cursor_over(record, record->size, offset, "record");
	uint64_t type = attr->sample_id_all ? attr->sample_type : 0;

	cursor_take(&cursor, sizeof(*record));
	/* If the record is too short, the subtraction wraps, and the cursor fails. */
	cursor_take(&cursor, cursor_left(&cursor) - sample_id_size(attr));
	sample->cpumode = record->misc & PERF_RECORD_MISC_CPUMODE_MASK;
	sample->id = 0;
	parse_task(&cursor, type, sample);
	sample->time = u64_if(&cursor, type & PERF_SAMPLE_TIME);
	parse_id_and_cpu(&cursor, type, sample);
	if (type & PERF_SAMPLE_IDENTIFIER)
		sample->id = cursor_u64(&cursor);
	return cursor_check(&cursor, error);
}

struct sample_layout sample_layout_of(const struct perf_event_attr *attr)
{
	const uint64_t before_time = PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_IP | PERF_SAMPLE_TID;
	const uint64_t before_id = before_time | PERF_SAMPLE_TIME | PERF_SAMPLE_ADDR;
	const uint64_t after_id = PERF_SAMPLE_STREAM_ID | PERF_SAMPLE_CPU | PERF_SAMPLE_IDENTIFIER;
	uint64_t type = attr->sample_type;
	struct sample_layout layout = { 0 };

	if (type & PERF_SAMPLE_TIME) {
		layout.time = 1 + count_bits(type & before_time);
		layout.time_from_end = 1 + count_bits(type & (PERF_SAMPLE_ID | after_id));
	}
	if (type & PERF_SAMPLE_IDENTIFIER) {
		layout.id = 1;
		layout.id_from_end = 1;
	} else if (type & PERF_SAMPLE_ID) {
		layout.id = 1 + count_bits(type & before_id);
		layout.id_from_end = 1 + count_bits(type & after_id);
	}
	if (!attr->sample_id_all)
		layout.id_from_end = layout.time_from_end = 0;
	return layout;
}
