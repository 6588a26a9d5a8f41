/* SPDX-License-Identifier: GPL-2.0 */
/*
 * All that a recording stores: its file or series of files, each with the head
 * and the symbols that let it stand alone.
 */
#ifndef PERFX_RECORD_FILE_RECORD_FILE_H
#define PERFX_RECORD_FILE_RECORD_FILE_H

#include "record/file/event_ids.h"
#include "record/file/features.h"
#include "record/file/output.h"
#include "symbols/symbol_embedder.h"

struct record_file_options {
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

struct record_file {
	const struct record_file_options *options;
	const struct event_ids *event_ids;
	struct output *output;
	struct symbol_embedder *embedder;
	struct features features;
	/* NULL between two files. */
	struct writer *writer;
	/* Of the current file's samples. @last_time is 0 if there are none. */
	uint64_t first_time, last_time;
	/* Of the files that are finished. */
	uint64_t bytes;
	unsigned int files;
};

/* Opens the output only. On failure too, call record_file_clear(). */
bool record_file_open(struct record_file *file, const struct record_file_options *options,
		      GError **error);
/* Writes the first file's head. @event_ids is borrowed. */
bool record_file_begin(struct record_file *file, const struct event_ids *event_ids, GError **error);

/* Shows an MMAP2 to the packer; do so before adding it. Samples are the caller's to show. */
void record_file_see_mapping(struct record_file *file, const struct perf_event_header *record);
/* Whole records, behind the symbols that they need. */
void record_file_add(struct record_file *file, const void *records, size_t size);
/* The same, after record_file_see_mapping() for each that is one. */
void record_file_add_synthesized(struct record_file *file, const GByteArray *records);

/* How many more bytes of records the file may take and still be finished within its size limit. */
uint64_t record_file_room(const struct record_file *file);

bool record_file_finish_file(struct record_file *file, GError **error);
bool record_file_next_file(struct record_file *file, GError **error);
void record_file_clear(struct record_file *file);

#endif
