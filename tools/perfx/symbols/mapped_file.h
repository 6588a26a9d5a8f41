/* SPDX-License-Identifier: GPL-2.0 */
/* A mapping, as an MMAP or MMAP2 record describes it. */
#ifndef PERFX_SYMBOLS_MAPPED_FILE_H
#define PERFX_SYMBOLS_MAPPED_FILE_H

#include "perfdata/records.h"
#include "symbols/build_id.h"

/* The fields that a record does not have are zero. */
struct mapped_file {
	uint32_t pid;
	uint64_t start;
	uint64_t size;
	uint64_t offset;
	const char *path;
	uint32_t major;
	uint32_t minor;
	uint64_t inode;
	uint64_t generation; /* ino_generation */
	struct build_id build_id;
	bool data; /* PERF_RECORD_MISC_MMAP_DATA */
};

/* The path of the result points into the record that @map was parsed from. */
static inline struct mapped_file mapped_file_of(const struct mmap_record *map)
{
	struct mapped_file file = {
		.pid = map->pid,
		.start = map->start,
		.size = map->size,
		.offset = map->file_offset,
		.path = map->path,
		.major = map->major,
		.minor = map->minor,
		.inode = map->inode,
		.generation = map->inode_generation,
		.build_id.size = map->build_id_size,
		.data = !map->executable,
	};

	memcpy(file.build_id.bytes, map->build_id, map->build_id_size);
	return file;
}

#endif
