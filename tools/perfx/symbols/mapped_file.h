/* SPDX-License-Identifier: GPL-2.0 */
#ifndef PERFX_SYMBOLS_MAPPED_FILE_H
#define PERFX_SYMBOLS_MAPPED_FILE_H

#include "perfdata/records.h"
#include "symbols/symbolizer.h"

/* The path still leads into the record. */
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
