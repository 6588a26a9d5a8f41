// SPDX-License-Identifier: GPL-2.0
/* Time order from rings that were drained in turn, with and without the marks between rounds. */
#include "perfdata/order.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>

#include <cmocka.h>

#define RINGS 7
#define ROUNDS 200

struct item {
	struct perf_event_header header;
	uint64_t time, serial;
	uint8_t filler[1000];
};

struct tally {
	uint64_t pushed, popped, most_held, inversions;
	struct item last;
};

static void drain(struct order *order, struct tally *tally)
{
	const struct queued_record *queued;

	tally->most_held = MAX(tally->most_held, tally->pushed - tally->popped);
	while ((queued = order_pop(order))) {
		struct item item = { 0 };

		memcpy(&item, &queued->header, queued->header.size);
		tally->inversions +=
			item.time < tally->last.time ||
			(item.time == tally->last.time && item.serial < tally->last.serial);
		tally->last = item;
		tally->popped++;
	}
}

static void push(struct order *order, struct tally *tally, uint64_t time, size_t filler)
{
	struct item item = { .header.size = offsetof(struct item, filler) + filler,
			     .time = time,
			     .serial = tally->pushed++ };

	order_push(order, &item, item.header.size, time);
	drain(order, tally);
}

/* The clock goes on while each ring is drained, so one round overlaps the next. */
static struct tally record_rings(struct order *order, bool mark_rounds)
{
	g_autoptr(GRand) random = g_rand_new_with_seed(1);
	uint64_t next[RINGS] = { 0 }, now = 1;
	struct tally tally = { 0 };

	for (int round = 0; round < ROUNDS; round++) {
		for (int ring = 0; ring < RINGS; ring++) {
			now += g_rand_int_range(random, 0, 100);
			for (; next[ring] < now; next[ring] += g_rand_int_range(random, 0, 30))
				push(order, &tally, next[ring] + 1,
				     g_rand_int_range(random, 0, 1000));
		}
		if (mark_rounds)
			order_end_round(order);
		drain(order, &tally);
	}
	order_end_all(order);
	drain(order, &tally);
	assert_int_equal(tally.popped, tally.pushed);
	return tally;
}

static void rounds_give_order_and_hold_two_of_them(void **state G_GNUC_UNUSED)
{
	struct order *order = order_new();
	struct tally tally = record_rings(order, true);

	assert_int_equal(tally.inversions, 0);
	assert_true(tally.most_held < 4 * tally.pushed / ROUNDS);
	order_free(order);
}

static void without_rounds_the_limit_bounds_memory(void **state G_GNUC_UNUSED)
{
	struct order *order = order_new();
	struct tally tally;

	order_set_limit(order, 1 << 20);
	tally = record_rings(order, false);
	assert_int_equal(tally.inversions, 0);
	assert_int_equal(order_late_records(order), 0);
	assert_true(tally.most_held < tally.pushed / 10);
	order_free(order);
}

static void records_too_late_for_the_limit_are_kept_and_counted(void **state G_GNUC_UNUSED)
{
	struct order *order = order_new();
	struct tally tally = { 0 };

	order_set_limit(order, 1 << 20);
	for (uint64_t time = 100; time < 5000; time++)
		push(order, &tally, time, 1000);
	push(order, &tally, 50, 0);
	order_end_all(order);
	drain(order, &tally);
	assert_int_equal(tally.popped, tally.pushed);
	assert_int_equal(order_late_records(order), 1);
	order_free(order);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(rounds_give_order_and_hold_two_of_them),
		cmocka_unit_test(without_rounds_the_limit_bounds_memory),
		cmocka_unit_test(records_too_late_for_the_limit_are_kept_and_counted),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
