/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Writes records to a descriptor in few, large writes, compressed if asked. A failure is sticky: it
 * sets @failure, and @written then tells where the last whole record ended.
 */
#ifndef PERFX_PERFDATA_SINK_H
#define PERFX_PERFDATA_SINK_H

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>
#include <zstd.h>

/* The most input for one compressed record. Even incompressible input then fits the record. */
#define SINK_PIECE_SIZE ((size_t)60 * 1024)

/* Waits until @fd may take more. Returns false to give up, which is the failure ECANCELED. */
typedef bool sink_waiter(void *context, int fd);

struct sink {
	int fd;
	/* If set, the bytes are appended to this in place of @fd. */
	GByteArray *memory;
	/* Called when a non-blocking @fd is full. Without it, the sink waits for ever. */
	sink_waiter *wait;
	void *wait_context;
	/* Bytes written, to the end of the last whole record. */
	uint64_t written;
	/* The errno of the first failure, after which nothing is written. */
	int failure;
	/* Bytes before and after compression. */
	uint64_t plain_bytes, packed_bytes;

	GByteArray *pending;
	ZSTD_CCtx *compressor;
	GByteArray *piece;
};

/* @level is zstd's, or 0 for no compression. */
void sink_init(struct sink *sink, int fd, int level);
void sink_clear(struct sink *sink);

/* Buffers or writes whole records. */
void sink_add(struct sink *sink, const void *records, size_t size);
/* Flushes, and then writes @bytes uncompressed. @written includes them only if all were written. */
void sink_add_plain(struct sink *sink, const void *bytes, size_t size);
void sink_flush(struct sink *sink);

/* Returns about how many bytes will have been written after the next flush, at most. */
uint64_t sink_size(const struct sink *sink);

#endif
