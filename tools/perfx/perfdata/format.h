/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The layout of perf.data.
 *
 * File mode:  file_header, attrs with their IDs, records, then one file_section for each feature
 *	       bit that is set, in bit order, each pointing at that feature's body.
 * Pipe mode:  pipe_header, then records; attrs and features travel as records too.
 */
#ifndef PERFX_PERFDATA_FORMAT_H
#define PERFX_PERFDATA_FORMAT_H

#include <linux/perf_event.h>
#include <stdint.h>

/* Stored as a number, so that it also gives the byte order. Little-endian, it reads "PERFILE2". */
#define PERF_DATA_MAGIC 0x32454c4946524550ULL
/* Stored as text. */
#define PERF_DATA_MAGIC_V1 "PERFFILE"

#define FEATURE_BITS 256
/* The largest record whose size is a multiple of 8. */
#define RECORD_SIZE_MAX 0xfff8
/* Strings in features are a u32 length, then that many bytes, NUL-padded to this. */
#define FEATURE_STRING_ALIGN 64
#define BUILD_ID_SIZE_MAX 20

struct file_section {
	uint64_t offset;
	uint64_t size;
};

struct file_header {
	uint64_t magic;
	uint64_t size;
	/* One entry of @attrs: a perf_event_attr, then the file_section of its u64 IDs. */
	uint64_t attr_size;
	struct file_section attrs;
	/* Its size stays 0 until the writer has finished. */
	struct file_section data;
	struct file_section event_types;
	uint64_t features[FEATURE_BITS / 64];
};

struct pipe_header {
	uint64_t magic;
	uint64_t size;
};

/* Records that tools write. They have no sample_id, and so no time. */
enum tool_record_type {
	RECORD_TOOL_FIRST = 64,
	RECORD_ATTR = 64,	/* a perf_event_attr, then its u64 IDs */
	RECORD_EVENT_TYPE = 65, /* retired; see carrier.h */
	RECORD_TRACING_DATA = 66,
	RECORD_BUILD_ID = 67,
	RECORD_FINISHED_ROUND = 68, /* every ring has been drained once more */
	RECORD_ID_INDEX = 69,
	RECORD_AUXTRACE_INFO = 70,
	RECORD_AUXTRACE = 71,
	RECORD_AUXTRACE_ERROR = 72,
	RECORD_THREAD_MAP = 73,
	RECORD_CPU_MAP = 74,
	RECORD_STAT_CONFIG = 75,
	RECORD_STAT = 76,
	RECORD_STAT_ROUND = 77,
	RECORD_EVENT_UPDATE = 78,
	RECORD_TIME_CONV = 79,
	RECORD_FEATURE = 80,	/* a u64 feature number, then its body */
	RECORD_COMPRESSED = 81, /* the next piece of one zstd stream of records */
	RECORD_FINISHED_INIT = 82,
	RECORD_COMPRESSED2 = 83, /* the same, after a u64 length and padded to 8 */
};

/* Newer than the oldest <linux/perf_event.h> that perfx builds with. */
#define RECORD_CALLCHAIN_DEFERRED 22
#define CONTEXT_USER_DEFERRED ((uint64_t)-640)
#define BRANCH_SAMPLE_COUNTERS (1ULL << 19)

enum feature {
	FEATURE_TRACING_DATA = 1,
	FEATURE_BUILD_ID = 2, /* build_id_records */
	FEATURE_HOSTNAME = 3, /* a string, as are 4, 5, 6, 8 and 9 */
	FEATURE_OSRELEASE = 4,
	FEATURE_VERSION = 5,
	FEATURE_ARCH = 6,
	FEATURE_NRCPUS = 7, /* u32 available, u32 online */
	FEATURE_CPUDESC = 8,
	FEATURE_CPUID = 9,
	FEATURE_TOTAL_MEM = 10,	 /* u64 kB */
	FEATURE_CMDLINE = 11,	 /* u32 count, strings */
	FEATURE_EVENT_DESC = 12, /* u32 count, u32 attr size, { attr, u32 IDs, name, u64 IDs } */
	FEATURE_CPU_TOPOLOGY = 13,
	FEATURE_NUMA_TOPOLOGY = 14,
	FEATURE_BRANCH_STACK = 15,
	FEATURE_PMU_MAPPINGS = 16, /* u32 count, { u32 type, name } */
	FEATURE_GROUP_DESC = 17,   /* u32 count, { name, u32 leader's index, u32 members } */
	FEATURE_AUXTRACE = 18,
	FEATURE_STAT = 19,
	FEATURE_CACHE = 20,
	FEATURE_SAMPLE_TIME = 21, /* u64 first, u64 last */
	FEATURE_MEM_TOPOLOGY = 22,
	FEATURE_CLOCKID = 23,
	FEATURE_DIR_FORMAT = 24,
	FEATURE_BPF_PROG_INFO = 25,
	FEATURE_BPF_BTF = 26,
	FEATURE_COMPRESSED = 27,
	FEATURE_CPU_PMU_CAPS = 28,
	FEATURE_CLOCK_DATA = 29,
	FEATURE_HYBRID_TOPOLOGY = 30,
	FEATURE_PMU_CAPS = 31,
};

/* @size bytes follow the record, outside header.size. */
struct tracing_data_record {
	struct perf_event_header header;
	uint32_t size;
	uint32_t padding;
};

/* In header.misc: build_id_record.size is set. Without it, the ID has 20 bytes. */
#define MISC_BUILD_ID_SIZE (1 << 15)

/* header.misc has the CPU mode. The NUL-padded path follows. */
struct build_id_record {
	struct perf_event_header header;
	int32_t pid; /* -1, unless the object belongs to a guest */
	uint8_t id[BUILD_ID_SIZE_MAX];
	uint8_t size;
	uint8_t reserved[3];
};

/* RECORD_EVENT_UPDATE is a u64 of these, the u64 ID of an event, and the value. */
enum event_update_type {
	EVENT_UPDATE_UNIT = 0,
	EVENT_UPDATE_SCALE = 1,
	EVENT_UPDATE_NAME = 2,
	EVENT_UPDATE_CPUS = 3,
};

#define COMPRESSION_ZSTD 1

#define CLOCK_DATA_VERSION 1

struct compression_feature {
	uint32_t version;
	uint32_t type;
	uint32_t level;
	uint32_t ratio;
	/* Stock perf unpacks each record into a buffer of this size. */
	uint32_t mmap_len;
};

#endif
