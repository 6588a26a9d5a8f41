// SPDX-License-Identifier: GPL-2.0
/* The forms that a recording takes, and the ways in which it can be cut or damaged. */
#include "perfdata/carrier.h"
#include "tests/unit/forgery.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>

#include <cmocka.h>

#define ATTR_SIZE PERF_ATTR_SIZE_VER3
#define SAMPLE_SIZE 64
/* Where forgery_as_file() puts the records of one event. */
#define DATA_OFFSET (sizeof(struct file_header) + 8 + ATTR_SIZE + sizeof(struct file_section))

struct outcome {
	bool opened;
	uint64_t samples;
	/* The error, or why the recording is incomplete. */
	char error[256], incomplete[256];
};

static struct outcome read_part(const GByteArray *bytes, size_t size)
{
	g_autoptr(GError) error = NULL;
	g_autoptr(reader_t) reader = read_bytes(bytes->data, size, &error);
	struct outcome outcome = { .opened = reader };
	const struct record *record;

	while (reader && (record = reader_next(reader, &error))) {
		if (record->header->type == PERF_RECORD_SAMPLE)
			assert_int_equal(record->sample.ip, 0x1000 + outcome.samples++);
	}
	g_strlcpy(outcome.error, error ? error->message : "", sizeof(outcome.error));
	if (reader && reader_incomplete(reader))
		g_strlcpy(outcome.incomplete, reader_incomplete(reader),
			  sizeof(outcome.incomplete));
	return outcome;
}

/* Frees @bytes. */
static struct outcome read_all(GByteArray *bytes)
{
	struct outcome outcome = read_part(bytes, bytes->len);

	g_byte_array_unref(bytes);
	return outcome;
}

static void add_samples(struct forgery *forgery, uint64_t first, uint64_t count)
{
	for (uint64_t i = first; i < first + count; i++)
		FORGE_SAMPLE(forgery, 0x1000 + i, 0);
}

static struct forgery *with_samples(uint64_t count)
{
	struct forgery *forgery = forgery_new();

	add_samples(forgery, 0, count);
	return forgery;
}

static void expect_whole(struct outcome outcome, uint64_t samples)
{
	assert_string_equal(outcome.error, "");
	assert_string_equal(outcome.incomplete, "");
	assert_int_equal(outcome.samples, samples);
}

static void expect_text(const char *text, const char *part)
{
	if (!strstr(text, part))
		fail_msg("'%s' lacks '%s'", text, part);
}

/* A file of ten samples, with the u64 at @offset replaced. */
static struct outcome read_patched(size_t offset, uint64_t value)
{
	g_autoptr(forgery_t) forgery = with_samples(10);
	GByteArray *bytes = forgery_as_file(forgery, ATTR_SIZE);

	memcpy(bytes->data + offset, &value, sizeof(value));
	return read_all(bytes);
}

static void attrs_of_any_size_are_read_in_both_modes(void **state G_GNUC_UNUSED)
{
	g_autoptr(forgery_t) forgery = with_samples(3);

	forge_event(forgery);
	forgery->id++;
	add_samples(forgery, 3, 2);
	for (size_t size = PERF_ATTR_SIZE_VER0; size <= 256; size += 8) {
		expect_whole(read_all(forgery_as_file(forgery, size)), 5);
		expect_whole(read_all(forgery_as_pipe(forgery, size)), 5);
	}
}

static void the_old_magic_is_read_and_a_swapped_one_is_named(void **state G_GNUC_UNUSED)
{
	uint64_t old;

	memcpy(&old, PERF_DATA_MAGIC_V1, sizeof(old));
	expect_whole(read_patched(0, old), 10);
	expect_text(read_patched(0, GUINT64_SWAP_LE_BE(PERF_DATA_MAGIC)).error, "byte-swapped");
}

static void compressed_records_may_be_cut_anywhere(void **state G_GNUC_UNUSED)
{
	static const uint32_t types[] = { RECORD_COMPRESSED, RECORD_COMPRESSED2 };
	static const size_t pieces[] = { 1, 13, 4096, 65000 };

	for (size_t i = 0; i < G_N_ELEMENTS(types) * G_N_ELEMENTS(pieces); i++) {
		g_autoptr(forgery_t) forgery = with_samples(10000);

		forgery_compress(forgery, types[i % 2], pieces[i / 2]);
		expect_whole(read_all(forgery_as_pipe(forgery, ATTR_SIZE)), 10000);
	}
}

static void unknown_records_and_outside_payloads_are_stepped_over(void **state G_GNUC_UNUSED)
{
	g_autoptr(forgery_t) forgery = with_samples(1);
	g_autofree uint8_t *trace = g_malloc0(300003);

	FORGE_WORDS(forgery, 50, 1, 2);
	FORGE_WORDS(forgery, 120, 1, 2);
	carrier_append(forgery->records, 999, 7, "later", 5);
	FORGE_WORDS(forgery, RECORD_AUXTRACE, 300003, 0, 0, 0, 0);
	g_byte_array_append(forgery->records, trace, 300003);
	add_samples(forgery, 1, 4);
	carrier_append(forgery->records, CARRIER_END, 1, "", 0);
	expect_whole(read_all(forgery_as_file(forgery, ATTR_SIZE)), 5);
}

static void a_cut_at_any_byte_keeps_every_whole_record(void **state G_GNUC_UNUSED)
{
	g_autoptr(forgery_t) forgery = with_samples(5);
	g_autoptr(GByteArray) bytes = forgery_as_file(forgery, ATTR_SIZE);

	for (size_t size = 0; size < bytes->len; size++) {
		struct outcome outcome = read_part(bytes, size);

		assert_int_equal(outcome.opened, size >= DATA_OFFSET);
		assert_int_equal(!outcome.error[0], outcome.opened);
		if (!outcome.opened)
			continue;
		assert_int_equal(outcome.samples, (size - DATA_OFFSET) / SAMPLE_SIZE);
		expect_text(outcome.incomplete, "cut short");
	}
}

static void an_unfinished_file_is_read_to_its_end(void **state G_GNUC_UNUSED)
{
	g_autoptr(forgery_t) forgery = with_samples(10);
	GByteArray *bytes = forgery_as_file(forgery, ATTR_SIZE);
	struct file_header *header = (void *)bytes->data;
	static const uint8_t zeros[100];
	struct outcome outcome;

	/* Stock perf sets the bits at the start, and a crash can leave zeros. */
	header->data.size = 0;
	header->features[0] = 1 << FEATURE_HOSTNAME;
	outcome = read_all(g_byte_array_append(bytes, zeros, sizeof(zeros)));
	assert_string_equal(outcome.error, "");
	assert_int_equal(outcome.samples, 10);
	expect_text(outcome.incomplete, "killed");
}

static void a_perfx_stream_needs_its_end_mark(void **state G_GNUC_UNUSED)
{
	g_autoptr(forgery_t) forgery = with_samples(2);

	carrier_append_feature(forgery->records, FEATURE_ARCH, "\4\0\0\0arm", 8);
	expect_text(read_all(forgery_as_pipe(forgery, ATTR_SIZE)).incomplete,
		    "before the run's end");
	carrier_append(forgery->records, CARRIER_END, 1, "", 0);
	expect_whole(read_all(forgery_as_pipe(forgery, ATTR_SIZE)), 2);
}

static void a_long_feature_travels_in_pieces(void **state G_GNUC_UNUSED)
{
	g_autoptr(forgery_t) forgery = forgery_new();
	g_autofree char *body = g_strnfill(200001, 'x');
	g_autoptr(GByteArray) bytes = NULL;
	g_autoptr(reader_t) reader = NULL;

	body[199999] = 'y';
	carrier_append_feature(forgery->records, FEATURE_TRACING_DATA, body, 200001);
	bytes = forgery_as_pipe(forgery, ATTR_SIZE);
	reader = read_bytes(bytes->data, bytes->len, NULL);
	while (reader_next(reader, NULL))
		continue;
	assert_int_equal(g_bytes_get_size(reader_recording(reader)->tracing_data), 200001);
	assert_memory_equal(g_bytes_get_data(reader_recording(reader)->tracing_data, NULL), body,
			    200001);
}

static void damage_is_named_with_its_offset(void **state G_GNUC_UNUSED)
{
	const size_t last = DATA_OFFSET + (size_t)9 * SAMPLE_SIZE;
	const struct {
		size_t patched;
		uint64_t value;
		size_t named;
		const char *cause;
		uint64_t samples;
	} cases[] = {
		{ 8, 24, 8, "its size cannot be 24", 0 },
		{ 16, 0, 16, "an event cannot take 0 bytes", 0 },
		{ 32, UINT64_MAX, 24, "the limits are 1 and 16384", 0 },
		{ 24, UINT64_MAX, 24, "past the end of the file", 0 },
		{ 40, UINT64_MAX, 40, "outside the file", 0 },
		{ DATA_OFFSET - 8, UINT64_C(1) << 60, DATA_OFFSET, "IDs lie outside", 0 },
		{ last, 0, last, "size cannot be 0", 9 },
		{ last, UINT64_C(0x0008000000123456), last, "0x123456 is not a record type", 9 },
		{ last, UINT64_C(0x0100000000000009), last, "runs past the end of the data", 9 },
		{ last + 40, 70000, last, "CPU 70000 is past the limit", 9 },
		{ last + 56, UINT64_C(1) << 61, last + 64, "a count is larger", 9 },
	};

	for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
		struct outcome outcome = read_patched(cases[i].patched, cases[i].value);
		g_autofree char *offset = g_strdup_printf("at offset %#zx:", cases[i].named);

		expect_text(outcome.error, cases[i].cause);
		expect_text(outcome.error, offset);
		assert_int_equal(outcome.samples, cases[i].samples);
	}
}

static void a_damaged_sample_costs_only_itself(void **state G_GNUC_UNUSED)
{
	g_autoptr(forgery_t) forgery = with_samples(2);
	struct outcome outcome;

	FORGE_SAMPLE(forgery, 0xbad, 1000);
	add_samples(forgery, 2, 3);
	outcome = read_all(forgery_as_file(forgery, ATTR_SIZE));
	expect_text(outcome.error, "damaged sample");
	assert_int_equal(outcome.samples, 5);
}

static void too_many_events_are_refused(void **state G_GNUC_UNUSED)
{
	g_autoptr(forgery_t) forgery = with_samples(1);

	while (forgery->attrs->len < RECORDING_EVENTS_MAX)
		forge_event(forgery);
	expect_whole(read_all(forgery_as_pipe(forgery, ATTR_SIZE)), 1);
	forge_event(forgery);
	expect_text(read_all(forgery_as_pipe(forgery, ATTR_SIZE)).error, "limit of 16384");
}

static void compressed_records_do_not_nest(void **state G_GNUC_UNUSED)
{
	g_autoptr(forgery_t) forgery = with_samples(1);

	forgery_compress(forgery, RECORD_COMPRESSED, 4096);
	forgery_compress(forgery, RECORD_COMPRESSED, 4096);
	expect_text(read_all(forgery_as_pipe(forgery, ATTR_SIZE)).error,
		    "holds another compressed");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(attrs_of_any_size_are_read_in_both_modes),
		cmocka_unit_test(the_old_magic_is_read_and_a_swapped_one_is_named),
		cmocka_unit_test(compressed_records_may_be_cut_anywhere),
		cmocka_unit_test(unknown_records_and_outside_payloads_are_stepped_over),
		cmocka_unit_test(a_cut_at_any_byte_keeps_every_whole_record),
		cmocka_unit_test(an_unfinished_file_is_read_to_its_end),
		cmocka_unit_test(a_perfx_stream_needs_its_end_mark),
		cmocka_unit_test(a_long_feature_travels_in_pieces),
		cmocka_unit_test(damage_is_named_with_its_offset),
		cmocka_unit_test(a_damaged_sample_costs_only_itself),
		cmocka_unit_test(too_many_events_are_refused),
		cmocka_unit_test(compressed_records_do_not_nest),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
