/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Writes one perf.data stream, as a file or in pipe mode. What has been flushed
 * is readable whatever happens next. The first failure sticks: later records
 * are dropped, and writer_flush() and writer_finish() report it.
 */
#ifndef PERFX_PERFDATA_WRITER_H
#define PERFX_PERFDATA_WRITER_H

#include "base/error.h"
#include "perfdata/format.h"
#include "perfdata/sink.h"

struct writer_event {
	/* The attr is written without attr.overhead, and at the smallest size that holds it. */
	struct perf_event_attr attr;
	const char *name;
	const uint64_t *ids;
	size_t nr_ids;
	/* For the leader of a group of several: how many, itself included. Else 0. */
	uint32_t group_size;
};

struct writer_options {
	/* The caller's descriptor, at offset 0 unless @pipe_mode. It is not closed. */
	int fd;
	/* The file's name, for messages. */
	const char *name;
	bool pipe_mode;
	/* A zstd level, or 0. */
	int compression;
	/* Called whenever a pipe is full. May be NULL. */
	sink_waiter *wait;
	void *wait_context;
	/* If set, the stream is appended to this in place of @fd. It needs @pipe_mode. */
	GByteArray *memory;
};

struct writer;

/* Copies what it needs of @events. Writes nothing yet. */
struct writer *writer_new(const struct writer_options *options, const struct writer_event *events,
			  size_t nr_events);

/* Keeps a reference to @body. One that is set after writer_begin() does not reach a pipe. */
void writer_set_feature(struct writer *writer, enum feature feature, GByteArray *body);

/* Writes the header, and a copy of the features so far, in case the file is never finished. */
bool writer_begin(struct writer *writer, GError **error);

/* Appends whole records, @size bytes of them. The memory is free again on return. */
void writer_add(struct writer *writer, const void *records, size_t size);

bool writer_flush(struct writer *writer, GError **error);

/*
 * The appendix holds carriers that are known only at the end, though a reader needs them first.
 * writer_finish() puts them, uncompressed, before the end mark, which gives their size.
 */
void writer_set_appendix(struct writer *writer, GByteArray *carriers);
/* Writes the features and the final header; after a failure, as much as still fits. */
bool writer_finish(struct writer *writer, GError **error);

/* Returns the bytes in the stream, including those not yet flushed. */
uint64_t writer_size(const struct writer *writer);

/* Returns the bytes that writer_finish() would add for the features set so far. */
uint64_t writer_trailer_size(const struct writer *writer);

void writer_free(struct writer *writer);

typedef struct writer writer_t;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(writer_t, writer_free)

#endif
