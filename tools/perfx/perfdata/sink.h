/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Takes records to a descriptor in few, large writes, compressed if asked. It
 * knows where the last whole record ended when a write fails.
 */
#ifndef PERFX_PERFDATA_SINK_H
#define PERFX_PERFDATA_SINK_H

#include <glib.h>
#include <stdint.h>
#include <zstd.h>

/* The most that one compressed record holds. It fits a record even if it does not shrink. */
#define SINK_PIECE_SIZE ((size_t)60 * 1024)

struct sink {
	int fd;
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

/* Whole records. */
void sink_add(struct sink *sink, const void *records, size_t size);
/* Flushes, then writes any bytes as they are. They count only if all were written. */
void sink_add_plain(struct sink *sink, const void *bytes, size_t size);
void sink_flush(struct sink *sink);

/* Once flushed, it will have written no more than about this. */
uint64_t sink_size(const struct sink *sink);

#endif
