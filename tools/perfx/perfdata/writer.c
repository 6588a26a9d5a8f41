// SPDX-License-Identifier: GPL-2.0
#include "perfdata/writer.h"

#include "perfdata/carrier.h"
#include "perfdata/encode.h"
#include "perfdata/sink.h"

#include <errno.h>
#include <linux/perf_overhead.h>
#include <unistd.h>

#define NR_FEATURES (FEATURE_PMU_CAPS + 1)
/* Stock perf's buffer for one compressed record. It must be larger than a piece. */
#define UNPACK_BUFFER_SIZE (2 * SINK_PIECE_SIZE)
/* In a pipe, perf 5.13 to 6.2 look for an event's IDs here, whatever attr.size says. */
#define PIPE_ATTR_SIZE 128
#define PIPE_IDS_MAX ((RECORD_SIZE_MAX - 512) / sizeof(uint64_t))

struct writer {
	struct sink sink;
	char *name;
	bool pipe_mode;
	int compression;
	uint32_t attr_size;
	size_t most_ids;
	GByteArray *appendix;
	struct file_header header;
	/* What follows the header: the attrs and their IDs. */
	GByteArray *events;
	GByteArray *features[NR_FEATURES];
};

static struct perf_event_attr stored_attr(const struct writer_event *event)
{
	struct perf_event_attr attr = event->attr;

	((uint8_t *)&attr)[PERF_ATTR_OVERHEAD_BYTE] &= ~PERF_ATTR_OVERHEAD_MASK;
	return attr;
}

/* Older readers refuse an attr that is larger than their own. */
static uint32_t smallest_attr_size(const struct writer_event *events, size_t count, uint32_t size)
{
	for (size_t i = 0; i < count; i++) {
		const uint8_t *bytes = (const uint8_t *)&events[i].attr;

		for (uint32_t at = size; at < sizeof(events[i].attr); at++) {
			if (bytes[at])
				size = (at / 8 + 1) * 8;
		}
	}
	/* The one multiple of 8 that never was a size of the attr. */
	if (size > PERF_ATTR_SIZE_VER2 && size < PERF_ATTR_SIZE_VER3)
		return PERF_ATTR_SIZE_VER3;
	return size;
}

static void put_attr(GByteArray *out, const struct writer_event *event, uint32_t size)
{
	struct perf_event_attr attr = stored_attr(event);
	size_t known = MIN(size, sizeof(attr));

	attr.size = size;
	put_bytes(out, &attr, known);
	put_zeros(out, size - known);
}

static void put_ids(GByteArray *out, const struct writer_event *event)
{
	put_bytes(out, event->ids, event->nr_ids * sizeof(*event->ids));
}

static void lay_out_file(struct writer *writer, const struct writer_event *events, size_t count)
{
	struct file_header *header = &writer->header;
	uint64_t ids_at;

	header->attr_size = writer->attr_size + sizeof(struct file_section);
	header->attrs = (struct file_section){ sizeof(*header), count * header->attr_size };
	ids_at = header->attrs.offset + header->attrs.size;
	for (size_t i = 0; i < count; i++) {
		struct file_section ids = { ids_at, events[i].nr_ids * sizeof(uint64_t) };

		put_attr(writer->events, &events[i], writer->attr_size);
		put_bytes(writer->events, &ids, sizeof(ids));
		ids_at += ids.size;
	}
	for (size_t i = 0; i < count; i++)
		put_ids(writer->events, &events[i]);
	header->data.offset = ids_at;
}

static void lay_out_pipe(struct writer *writer, const struct writer_event *events, size_t count)
{
	for (size_t i = 0; i < count; i++)
		writer->most_ids = MAX(writer->most_ids, events[i].nr_ids);
	if (writer->most_ids > PIPE_IDS_MAX)
		return;

	for (size_t i = 0; i < count; i++) {
		size_t begin = put_record_begin(writer->events, RECORD_ATTR, 0);

		put_attr(writer->events, &events[i], writer->attr_size);
		put_ids(writer->events, &events[i]);
		put_record_end(writer->events, begin);
	}
	/* Each name gets a record too, since FEATURE_EVENT_DESC may be too large for one. */
	for (size_t i = 0; i < count; i++) {
		size_t begin;

		if (!events[i].nr_ids)
			continue;
		begin = put_record_begin(writer->events, RECORD_EVENT_UPDATE, 0);
		put_u64(writer->events, EVENT_UPDATE_NAME);
		put_u64(writer->events, events[i].ids[0]);
		put_text(writer->events, events[i].name, sizeof(uint64_t));
		put_record_end(writer->events, begin);
	}
}

static void describe_events(struct writer *writer, const struct writer_event *events, size_t count)
{
	g_autoptr(GByteArray) body = g_byte_array_new();

	put_u32(body, count);
	put_u32(body, writer->attr_size);
	for (size_t i = 0; i < count; i++) {
		put_attr(body, &events[i], writer->attr_size);
		put_u32(body, events[i].nr_ids);
		put_string(body, events[i].name);
		put_ids(body, &events[i]);
	}
	writer_set_feature(writer, FEATURE_EVENT_DESC, body);
}

static void describe_groups(struct writer *writer, const struct writer_event *events, size_t count)
{
	g_autoptr(GByteArray) body = g_byte_array_new();
	uint32_t groups = 0;

	for (size_t i = 0; i < count; i++)
		groups += events[i].group_size > 0;
	if (!groups)
		return;
	put_u32(body, groups);
	for (size_t i = 0; i < count; i++) {
		if (!events[i].group_size)
			continue;
		put_string(body, "{anon_group}");
		put_u32(body, i);
		put_u32(body, events[i].group_size);
	}
	writer_set_feature(writer, FEATURE_GROUP_DESC, body);
}

static void describe_compression(struct writer *writer)
{
	const struct sink *sink = &writer->sink;
	struct compression_feature feature = {
		.type = COMPRESSION_ZSTD,
		.level = writer->compression,
		.ratio = sink->packed_bytes ? sink->plain_bytes / sink->packed_bytes : 0,
		.mmap_len = UNPACK_BUFFER_SIZE,
	};
	g_autoptr(GByteArray) body = g_byte_array_new();

	put_bytes(body, &feature, sizeof(feature));
	if (writer->compression)
		writer_set_feature(writer, FEATURE_COMPRESSED, body);
}

struct writer *writer_new(const struct writer_options *options, const struct writer_event *events,
			  size_t nr_events)
{
	struct writer *writer = g_new0(struct writer, 1);

	sink_init(&writer->sink, options->fd, options->compression);
	writer->sink.wait = options->wait;
	writer->sink.wait_context = options->wait_context;
	writer->sink.memory = options->memory;
	writer->name = g_strdup(options->name);
	writer->pipe_mode = options->pipe_mode;
	writer->compression = options->compression;
	writer->events = g_byte_array_new();
	writer->header.magic = PERF_DATA_MAGIC;
	writer->header.size =
		writer->pipe_mode ? sizeof(struct pipe_header) : sizeof(writer->header);
	writer->attr_size = smallest_attr_size(
		events, nr_events, writer->pipe_mode ? PIPE_ATTR_SIZE : PERF_ATTR_SIZE_VER0);

	if (writer->pipe_mode)
		lay_out_pipe(writer, events, nr_events);
	else
		lay_out_file(writer, events, nr_events);
	describe_events(writer, events, nr_events);
	describe_groups(writer, events, nr_events);
	describe_compression(writer);
	return writer;
}

void writer_set_feature(struct writer *writer, enum feature feature, GByteArray *body)
{
	g_clear_pointer(&writer->features[feature], g_byte_array_unref);
	writer->features[feature] = g_byte_array_ref(body);
}

static void put_tracing_data(GByteArray *out, const GByteArray *body)
{
	uint32_t padding = -body->len % sizeof(uint64_t);
	struct tracing_data_record record = {
		.header = { .type = RECORD_TRACING_DATA, .size = sizeof(record) },
		.size = body->len + padding,
	};

	put_bytes(out, &record, sizeof(record));
	put_bytes(out, body->data, body->len);
	put_zeros(out, padding);
}

static void put_early_feature(GByteArray *out, enum feature feature, const GByteArray *body,
			      bool pipe_mode)
{
	if (pipe_mode && feature == FEATURE_TRACING_DATA) {
		put_tracing_data(out, body);
	} else if (pipe_mode && body->len <= CARRIER_PAYLOAD_MAX) {
		size_t begin = put_record_begin(out, RECORD_FEATURE, 0);

		put_u64(out, feature);
		put_bytes(out, body->data, body->len);
		put_record_end(out, begin);
	} else {
		carrier_append_feature(out, feature, body->data, body->len);
	}
}

static bool check(const struct writer *writer, GError **error)
{
	int failure = writer->sink.failure;

	if (!failure)
		return true;
	if (failure == EFBIG)
		return fail(error, failure,
			    "cannot write %s: it has reached the file size limit (ulimit -f)",
			    writer->name);
	if (failure == ECANCELED)
		return fail(error, failure, "cannot write %s: its reader has stalled",
			    writer->name);
	if (failure == EPIPE)
		return fail(error, failure, "cannot write %s: the reader has closed the pipe",
			    writer->name);
	return fail(error, failure, "cannot write %s: %s", writer->name, g_strerror(failure));
}

bool writer_begin(struct writer *writer, GError **error)
{
	g_autoptr(GByteArray) head = g_byte_array_new();

	if (writer->most_ids > PIPE_IDS_MAX)
		return fail(error, E2BIG,
			    "an event is open %zu times, and a pipe can name %zu: record to a file",
			    writer->most_ids, PIPE_IDS_MAX);

	put_bytes(head, &writer->header, writer->header.size);
	put_bytes(head, writer->events->data, writer->events->len);
	for (enum feature feature = 0; feature < NR_FEATURES; feature++) {
		if (writer->features[feature])
			put_early_feature(head, feature, writer->features[feature],
					  writer->pipe_mode);
	}
	sink_add_plain(&writer->sink, head->data, head->len);
	return check(writer, error);
}

void writer_add(struct writer *writer, const void *records, size_t size)
{
	sink_add(&writer->sink, records, size);
}

bool writer_flush(struct writer *writer, GError **error)
{
	sink_flush(&writer->sink);
	return check(writer, error);
}

/* The table of sections and then the bodies, to be written at @offset. */
static GByteArray *trailer(const struct writer *writer, uint64_t offset, uint64_t *bits)
{
	GByteArray *out = g_byte_array_new();

	*bits = 0;
	for (enum feature feature = 0; feature < NR_FEATURES; feature++) {
		if (!writer->features[feature])
			continue;
		*bits |= 1ULL << feature;
		offset += sizeof(struct file_section);
	}
	for (enum feature feature = 0; feature < NR_FEATURES; feature++) {
		if (!writer->features[feature])
			continue;
		put_u64(out, offset);
		put_u64(out, writer->features[feature]->len);
		offset += writer->features[feature]->len;
	}
	for (enum feature feature = 0; feature < NR_FEATURES; feature++) {
		const GByteArray *body = writer->features[feature];

		if (body)
			put_bytes(out, body->data, body->len);
	}
	return out;
}

static void note_failure(struct writer *writer)
{
	if (!writer->sink.failure)
		writer->sink.failure = errno;
}

/* A disk that is full may still take the header, which needs no new block. */
static void finish_file(struct writer *writer)
{
	struct sink *sink = &writer->sink;
	struct file_header *header = &writer->header;
	uint64_t data_end = sink->written;
	g_autoptr(GByteArray) features = NULL;

	header->data.size = data_end - header->data.offset;
	describe_compression(writer);
	features = trailer(writer, data_end, &header->features[0]);
	sink_add_plain(sink, features->data, features->len);
	if (sink->failure) {
		header->features[0] = 0;
		if (ftruncate(sink->fd, (off_t)data_end))
			note_failure(writer);
	}
	if (pwrite(sink->fd, header, sizeof(*header), 0) < 0)
		note_failure(writer);
}

void writer_set_appendix(struct writer *writer, GByteArray *carriers)
{
	g_clear_pointer(&writer->appendix, g_byte_array_unref);
	writer->appendix = g_byte_array_ref(carriers);
}

bool writer_finish(struct writer *writer, GError **error)
{
	g_autoptr(GByteArray) end = g_byte_array_new();
	uint64_t appendix_size = writer->appendix ? writer->appendix->len : 0;

	if (appendix_size)
		sink_add_plain(&writer->sink, writer->appendix->data, appendix_size);
	carrier_append(end, CARRIER_END, 1, &appendix_size, sizeof(appendix_size));
	sink_add_plain(&writer->sink, end->data, end->len);
	if (!writer->pipe_mode)
		finish_file(writer);
	return check(writer, error);
}

uint64_t writer_size(const struct writer *writer)
{
	return sink_size(&writer->sink);
}

uint64_t writer_trailer_size(const struct writer *writer)
{
	uint64_t size = sizeof(struct carrier_header);

	for (enum feature feature = 0; feature < NR_FEATURES && !writer->pipe_mode; feature++) {
		if (writer->features[feature])
			size += sizeof(struct file_section) + writer->features[feature]->len;
	}
	return size;
}

void writer_free(struct writer *writer)
{
	if (!writer)
		return;
	for (enum feature feature = 0; feature < NR_FEATURES; feature++)
		g_clear_pointer(&writer->features[feature], g_byte_array_unref);
	g_clear_pointer(&writer->appendix, g_byte_array_unref);
	g_byte_array_unref(writer->events);
	sink_clear(&writer->sink);
	g_free(writer->name);
	g_free(writer);
}
