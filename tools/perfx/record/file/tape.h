/* SPDX-License-Identifier: GPL-2.0 */
/*
 * All that a recording stores: its file or series of files, each with the head
 * and the symbols that let it stand alone.
 */
#ifndef PERFX_RECORD_FILE_TAPE_H
#define PERFX_RECORD_FILE_TAPE_H

#include "record/file/features.h"
#include "record/file/output.h"
#include "record/file/sources.h"
#include "symbols/packer.h"

struct tape_options {
	/* "-" is stdout. */
	const char *path;
	/* A zstd level. */
	int compression;
	uint64_t max_size;
	struct rotation rotation;
	bool timestamp_filename;
	bool no_build_ids, no_cache_update;
	/* perfx's own, for the header. May be NULL. */
	char *const *command_line;
};

struct tape {
	const struct tape_options *options;
	const struct sources *sources;
	struct output *output;
	struct packer *packer;
	struct features features;
	/* NULL between two files. */
	struct writer *writer;
	/* Of the current file's samples. @last_time is 0 if there are none. */
	uint64_t first_time, last_time;
	/* Of the files that are finished. */
	uint64_t bytes;
	unsigned int files;
};

/* Opens the output only. On failure too, call tape_clear(). */
bool tape_open(struct tape *tape, const struct tape_options *options, GError **error);
/* Writes the first file's head. @sources is borrowed. */
bool tape_begin(struct tape *tape, const struct sources *sources, GError **error);

/* Shows an MMAP2 to the packer; do so before adding it. Samples are the caller's to show. */
void tape_see_mapping(struct tape *tape, const struct perf_event_header *record);
/* Whole records, behind the symbols that they need. */
void tape_add(struct tape *tape, const void *records, size_t size);
/* The same, after tape_see_mapping() for each that is one. */
void tape_add_unseen(struct tape *tape, const GByteArray *records);

/* How many more bytes of records the file may take and still be finished within its size limit. */
uint64_t tape_room(const struct tape *tape);

bool tape_finish_file(struct tape *tape, GError **error);
bool tape_next_file(struct tape *tape, GError **error);
void tape_clear(struct tape *tape);

#endif
