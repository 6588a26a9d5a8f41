// SPDX-License-Identifier: GPL-2.0
#include "perfdata/sink.h"

#include "perfdata/encode.h"

#include <errno.h>
#include <poll.h>
#include <string.h>
#include <unistd.h>

/* From this size on, a write() of its own costs less than copying to the buffer. */
#define DIRECT_SIZE ((size_t)16 * 1024)
#define PENDING_LIMIT ((size_t)64 * 1024)

void sink_init(struct sink *sink, int fd, int level)
{
	*sink = (struct sink){ .fd = fd, .pending = g_byte_array_new() };
	if (!level)
		return;
	sink->piece = g_byte_array_sized_new(SINK_PIECE_SIZE);
	sink->compressor = ZSTD_createCCtx();
	if (sink->compressor)
		ZSTD_CCtx_setParameter(sink->compressor, ZSTD_c_compressionLevel, level);
	else
		sink->failure = ENOMEM;
}

void sink_clear(struct sink *sink)
{
	g_clear_pointer(&sink->pending, g_byte_array_unref);
	g_clear_pointer(&sink->piece, g_byte_array_unref);
	g_clear_pointer(&sink->compressor, ZSTD_freeCCtx);
}

/* Returns how much was written. */
static size_t write_bytes(struct sink *sink, const uint8_t *bytes, size_t size)
{
	struct pollfd writable = { .fd = sink->fd, .events = POLLOUT };
	size_t done = 0;

	if (sink->memory) {
		put_bytes(sink->memory, bytes, size);
		return size;
	}
	while (done < size && !sink->failure) {
		ssize_t count = write(sink->fd, bytes + done, size - done);

		if (count >= 0)
			done += count;
		else if (errno == EAGAIN && sink->wait)
			sink->failure = sink->wait(sink->wait_context, sink->fd) ? 0 : ECANCELED;
		else if (errno == EAGAIN)
			poll(&writable, 1, -1);
		else if (errno != EINTR)
			sink->failure = errno;
	}
	return done;
}

static size_t whole_records(const uint8_t *records, size_t size)
{
	struct perf_event_header header;
	size_t end = 0;

	while (size - end >= sizeof(header)) {
		memcpy(&header, records + end, sizeof(header));
		if (header.size > size - end)
			break;
		end += header.size;
	}
	return end;
}

static void write_records(struct sink *sink, const uint8_t *records, size_t size)
{
	size_t done = write_bytes(sink, records, size);

	sink->written += done == size ? size : whole_records(records, done);
}

static void write_pending(struct sink *sink)
{
	write_records(sink, sink->pending->data, sink->pending->len);
	g_byte_array_set_size(sink->pending, 0);
}

/* Stock perf fails on a record that yields no output, so each ends with a flush. */
static void compress_piece(struct sink *sink)
{
	struct perf_event_header header = { .type = RECORD_COMPRESSED };
	ZSTD_inBuffer in = { sink->piece->data, sink->piece->len, 0 };
	ZSTD_outBuffer out = { NULL, RECORD_SIZE_MAX, sizeof(header) };
	size_t begin = sink->pending->len;

	g_byte_array_set_size(sink->pending, begin + out.size);
	out.dst = sink->pending->data + begin;
	if (!sink->failure && ZSTD_compressStream2(sink->compressor, &out, &in, ZSTD_e_flush))
		sink->failure = ENOMEM;
	header.size = out.pos;
	memcpy(out.dst, &header, sizeof(header));
	g_byte_array_set_size(sink->pending, begin + out.pos);

	sink->plain_bytes += in.size;
	sink->packed_bytes += out.pos;
	g_byte_array_set_size(sink->piece, 0);
	if (sink->pending->len >= PENDING_LIMIT)
		write_pending(sink);
}

static void add_compressed(struct sink *sink, const uint8_t *bytes, size_t size)
{
	while (size) {
		size_t part = MIN(size, SINK_PIECE_SIZE - sink->piece->len);

		put_bytes(sink->piece, bytes, part);
		if (sink->piece->len == SINK_PIECE_SIZE)
			compress_piece(sink);
		bytes += part;
		size -= part;
	}
}

void sink_add(struct sink *sink, const void *records, size_t size)
{
	if (sink->piece) {
		add_compressed(sink, records, size);
	} else if (size >= DIRECT_SIZE) {
		write_pending(sink);
		write_records(sink, records, size);
	} else {
		put_bytes(sink->pending, records, size);
		if (sink->pending->len >= PENDING_LIMIT)
			write_pending(sink);
	}
}

void sink_add_plain(struct sink *sink, const void *bytes, size_t size)
{
	sink_flush(sink);
	if (write_bytes(sink, bytes, size) == size)
		sink->written += size;
}

void sink_flush(struct sink *sink)
{
	if (sink->piece && sink->piece->len)
		compress_piece(sink);
	write_pending(sink);
}

uint64_t sink_size(const struct sink *sink)
{
	return sink->written + sink->pending->len + (sink->piece ? sink->piece->len : 0);
}
