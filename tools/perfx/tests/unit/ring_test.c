// SPDX-License-Identifier: GPL-2.0
#include "counters/ring.h"

#include <glib.h>
#include <setjmp.h>
#include <stdarg.h>
#include <string.h>

#include <cmocka.h>

#define RING_SIZE 1024

struct fixture {
	struct perf_event_mmap_page control;
	uint64_t data[RING_SIZE / 8];
	uint64_t scratch[RING_SCRATCH_SIZE / 8];
	struct ring ring;
};

static struct fixture *fixture_at(uint64_t position)
{
	struct fixture *fixture = g_new0(struct fixture, 1);

	fixture->control.data_head = fixture->control.data_tail = position;
	ring_init(&fixture->ring, &fixture->control, fixture->data, RING_SIZE);
	return fixture;
}

/* As the kernel does: a header, then words that all hold @serial. False if there is no room. */
static bool produce(struct fixture *fixture, uint32_t serial, uint16_t size)
{
	struct perf_event_header header = { .type = serial, .size = size };
	uint64_t head = fixture->control.data_head;

	if (head - fixture->control.data_tail + size > RING_SIZE)
		return false;
	memcpy(&fixture->data[head % RING_SIZE / 8], &header, sizeof(header));
	for (uint64_t at = 8; at < size; at += 8)
		fixture->data[(head + at) % RING_SIZE / 8] = serial;
	fixture->control.data_head += size;
	return true;
}

static void records_come_whole_and_in_order(void **state G_GNUC_UNUSED)
{
	/* The positions overflow on the way. */
	g_autofree struct fixture *fixture = fixture_at(UINT64_MAX - 4095);
	g_autoptr(GRand) random = g_rand_new_with_seed(1);
	const struct perf_event_header *record;
	uint32_t produced = 0, consumed = 0, wrapped = 0;

	for (int pass = 0; pass < 2000; pass++) {
		while (produce(fixture, produced, 8 * g_rand_int_range(random, 1, 60)))
			produced++;
		ring_begin(&fixture->ring);
		while ((record = ring_next(&fixture->ring, fixture->scratch))) {
			assert_int_equal(record->type, consumed);
			for (size_t word = 1; word < record->size / 8U; word++)
				assert_int_equal(((const uint64_t *)record)[word], consumed);
			wrapped += (const void *)record == fixture->scratch;
			consumed++;
		}
		ring_release(&fixture->ring);
	}
	assert_int_equal(consumed, produced);
	assert_true(wrapped > 100);
}

static void space_is_held_until_released(void **state G_GNUC_UNUSED)
{
	g_autofree struct fixture *fixture = fixture_at(0);

	produce(fixture, 1, 64);
	assert_int_equal(ring_begin(&fixture->ring), 64);
	produce(fixture, 2, 32);
	assert_non_null(ring_next(&fixture->ring, fixture->scratch));
	assert_null(ring_next(&fixture->ring, fixture->scratch));
	assert_int_equal(fixture->control.data_tail, 0);
	ring_release(&fixture->ring);
	assert_int_equal(fixture->control.data_tail, 64);
	assert_int_equal(ring_begin(&fixture->ring), 32);
}

static void an_impossible_size_ends_the_pass(void **state G_GNUC_UNUSED)
{
	const uint16_t sizes[] = { 0, 12, 72 };

	for (size_t i = 0; i < G_N_ELEMENTS(sizes); i++) {
		g_autofree struct fixture *fixture = fixture_at(0);
		struct perf_event_header header = { .size = sizes[i] };

		produce(fixture, 1, 64);
		memcpy(fixture->data, &header, sizeof(header));
		ring_begin(&fixture->ring);
		assert_null(ring_next(&fixture->ring, fixture->scratch));
		ring_release(&fixture->ring);
		assert_int_equal(fixture->control.data_tail, 64);
	}
}

static void produce_backward(struct fixture *fixture, uint32_t serial, uint16_t size)
{
	uint64_t head = fixture->control.data_head - size;

	fixture->control.data_head = fixture->control.data_tail = head;
	produce(fixture, serial, size);
	fixture->control.data_head = head;
}

static void an_overwritten_ring_gives_its_newest_records_once(void **state G_GNUC_UNUSED)
{
	g_autofree struct fixture *fixture = fixture_at(0);
	g_autoptr(GRand) random = g_rand_new_with_seed(1);
	uint64_t copy[RING_SIZE / 8];
	uint32_t produced = 0;

	for (int round = 0; round < 200; round++) {
		uint64_t bytes = 0, written, kept;
		uint32_t first_new = produced, serial = 0;

		for (int count = g_rand_int_range(random, 0, 40); count; count--) {
			uint16_t size = 8 * g_rand_int_range(random, 2, 13);

			produce_backward(fixture, produced++, size);
			bytes += size;
		}
		kept = ring_copy_backward(&fixture->ring, copy, &written);
		assert_int_equal(written, bytes);
		assert_in_range(kept, MIN(bytes, RING_SIZE - 2 * 96), bytes);
		for (size_t at = (RING_SIZE - kept) / 8; at < RING_SIZE / 8;) {
			struct perf_event_header header;

			memcpy(&header, &copy[at], sizeof(header));
			assert_true(serial ? header.type == serial : header.type >= first_new);
			serial = header.type + 1;
			at += header.size / 8;
			assert_int_equal(copy[at - 1], header.type);
		}
		assert_int_equal(serial, kept ? produced : 0);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(records_come_whole_and_in_order),
		cmocka_unit_test(an_overwritten_ring_gives_its_newest_records_once),
		cmocka_unit_test(space_is_held_until_released),
		cmocka_unit_test(an_impossible_size_ends_the_pass),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
