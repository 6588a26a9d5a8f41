/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Writes one perf.data stream, as a file or in pipe mode. What has been flushed
 * is readable whatever happens next. The first failure sticks: later records
 * are dropped, and writer_flush() and writer_finish() report it.
 */
#ifndef PERFX_PERFDATA_WRITER_H
#define PERFX_PERFDATA_WRITER_H

#include "base/error.h"

#include <linux/perf_event.h>
#include <stdint.h>

struct writer_event {
	/* Written without attr.overhead, and cut to the smallest size that holds what is set. */
	struct perf_event_attr attr;
	const char *name;
	const uint64_t *ids;
	size_t nr_ids;
};

struct writer_options {
	/* The caller's descriptor, at offset 0 unless @pipe_mode. It is not closed. */
	int fd;
	/* For messages. */
	const char *name;
	bool pipe_mode;
	/* A zstd level, or 0. */
	int compression;
};

struct writer;

struct writer *writer_new(const struct writer_options *options, const struct writer_event *events,
			  size_t nr_events);

/*
 * Sets header feature @id (FEATURE_*). Called before the first record, it also
 * puts a copy in the stream, for a file that is never finished.
 */
void writer_set_feature(struct writer *writer, unsigned int id, const void *data, size_t size);

/* Appends whole records, @size bytes of them. The memory is free again on return. */
void writer_add(struct writer *writer, const void *records, size_t size);

bool writer_flush(struct writer *writer, GError **error);

/* Writes the features and the final header; after a failure, as much as still fits. */
bool writer_finish(struct writer *writer, GError **error);

/* Bytes in the stream, those not yet flushed included. */
uint64_t writer_size(const struct writer *writer);

void writer_free(struct writer *writer);

typedef struct writer writer_t;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(writer_t, writer_free)

#endif
