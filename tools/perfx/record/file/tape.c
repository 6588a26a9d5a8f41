// SPDX-License-Identifier: GPL-2.0
#include "record/file/tape.h"

#include "perfdata/encode.h"
#include "perfdata/records.h"
#include "symbols/mapped_file.h"

#include <string.h>
#include <unistd.h>

/* What a file still gains after its last sample: the bill's last figures, and the build IDs. */
#define CLOSING_BYTES 8192
#define CLOSING_BYTES_PER_COUNTER 1280

bool tape_open(struct tape *tape, const struct tape_options *options, GError **error)
{
	bool stamped = options->timestamp_filename || rotation_is_on(&options->rotation);

	tape->options = options;
	tape->output = output_open(options->path, stamped, options->rotation.max_files, error);
	return tape->output;
}

static bool begin_file(struct tape *tape, GError **error)
{
	struct writer_options options = {
		.fd = tape->output->fd,
		.name = tape->output->name,
		.pipe_mode = tape->output->is_pipe,
		.compression = tape->options->compression,
	};

	tape->first_time = UINT64_MAX;
	tape->last_time = 0;
	tape->writer = writer_new(&options, tape->sources->described, tape->sources->events->len);
	for (size_t i = 0; i < G_N_ELEMENTS(tape->features.body); i++) {
		if (tape->features.body[i])
			writer_set_feature(tape->writer, i, tape->features.body[i]);
	}
	return writer_begin(tape->writer, error);
}

bool tape_begin(struct tape *tape, const struct sources *sources, GError **error)
{
	const struct tape_options *options = tape->options;
	struct packer_options packing = {
		.no_build_ids = options->no_build_ids,
		.no_cache_update = options->no_cache_update,
	};

	for (guint i = 0; i < sources->events->len; i++)
		packing.kernel |= !sources->described[i].attr.exclude_kernel;
	tape->sources = sources;
	tape->packer = packer_new(&packing);
	return features_gather(&tape->features, sources->events, options->command_line, error) &&
	       begin_file(tape, error);
}

void tape_see_mapping(struct tape *tape, const struct perf_event_header *record)
{
	struct mmap_record mapping;
	struct mapped_file file;

	if (!mmap_parse(record, 0, &mapping, NULL))
		return;
	file = mapped_file_of(&mapping);
	packer_see_mapping(tape->packer, &file);
}

void tape_add(struct tape *tape, const void *records, size_t size)
{
	const GByteArray *symbols = packer_take(tape->packer);

	if (symbols->len)
		writer_add(tape->writer, symbols->data, symbols->len);
	writer_add(tape->writer, records, size);
}

void tape_add_unseen(struct tape *tape, const GByteArray *records)
{
	for (size_t at = 0; at < records->len;) {
		const struct perf_event_header *record = (const void *)(records->data + at);

		if (record->type == PERF_RECORD_MMAP2)
			tape_see_mapping(tape, record);
		at += record->size;
	}
	tape_add(tape, records->data, records->len);
}

uint64_t tape_room(const struct tape *tape)
{
	uint64_t limit = tape->options->max_size, closing, used;

	if (!limit)
		return UINT64_MAX;
	closing = CLOSING_BYTES + CLOSING_BYTES_PER_COUNTER * tape->sources->described[0].nr_ids;
	used = writer_size(tape->writer) + writer_trailer_size(tape->writer) +
	       MIN(closing, limit / 4);
	return limit - MIN(limit, used);
}

static void put_build_id(void *body, const char *path, const struct build_id *id, bool kernel)
{
	struct build_id_record record = {
		.header.misc = MISC_BUILD_ID_SIZE |
			       (kernel ? PERF_RECORD_MISC_KERNEL : PERF_RECORD_MISC_USER),
		.pid = -1,
		.size = id->size,
	};
	size_t begin = ((GByteArray *)body)->len;

	memcpy(record.id, id->bytes, id->size);
	put_bytes(body, &record, sizeof(record));
	put_text(body, path, FEATURE_STRING_ALIGN);
	put_record_end(body, begin);
}

static void set_closing_features(struct tape *tape)
{
	g_autoptr(GByteArray) build_ids = g_byte_array_new();
	g_autoptr(GByteArray) times = g_byte_array_new();

	packer_each_build_id(tape->packer, put_build_id, build_ids);
	if (build_ids->len)
		writer_set_feature(tape->writer, FEATURE_BUILD_ID, build_ids);
	put_u64(times, MIN(tape->first_time, tape->last_time));
	put_u64(times, tape->last_time);
	writer_set_feature(tape->writer, FEATURE_SAMPLE_TIME, times);
}

bool tape_finish_file(struct tape *tape, GError **error)
{
	bool written;

	set_closing_features(tape);
	written = writer_finish(tape->writer, error);
	tape->bytes += writer_size(tape->writer);
	tape->files++;
	g_clear_pointer(&tape->writer, writer_free);
	return output_close(tape->output, written ? error : NULL) && written;
}

bool tape_next_file(struct tape *tape, GError **error)
{
	packer_restart(tape->packer);
	if (!output_reopen(tape->output, error))
		return false;
	if (begin_file(tape, error))
		return true;
	/* Not even its head fits. */
	g_clear_pointer(&tape->writer, writer_free);
	unlink(tape->output->name);
	return false;
}

void tape_clear(struct tape *tape)
{
	g_clear_pointer(&tape->writer, writer_free);
	g_clear_pointer(&tape->packer, packer_free);
	g_clear_pointer(&tape->output, output_free);
	features_clear(&tape->features);
}
