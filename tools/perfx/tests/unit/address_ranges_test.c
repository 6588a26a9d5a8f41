// SPDX-License-Identifier: GPL-2.0
#include "symbols/ranges.h"

#include <glib.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>

#include <cmocka.h>

#define ADDRESSES 200
#define SETS 4

/* The same thing, said one address at a time. */
struct model {
	struct ranges *set;
	void *target[ADDRESSES];
	uint64_t offset[ADDRESSES];
};

static void assert_agrees(const struct model *model)
{
	for (uint64_t address = 0; address < ADDRESSES; address++) {
		const struct range *range = ranges_find(model->set, address);

		assert_ptr_equal(range ? range->target : NULL, model->target[address]);
		if (range)
			assert_int_equal(address - range->start + range->offset,
					 model->offset[address]);
	}
}

static void copies_change_independently(void **state)
{
	g_autoptr(GRand) rand = g_rand_new_with_seed(1);
	static struct model models[SETS];

	(void)state;
	for (int step = 1; step <= 3000; step++) {
		struct model *model = &models[g_rand_int_range(rand, 0, SETS)];
		struct range range = { .start = g_rand_int_range(rand, 0, ADDRESSES - 30),
				       .offset = g_rand_int(rand),
				       .target = GINT_TO_POINTER(step) };

		if (step % 20 == 0) {
			struct model *parent = &models[g_rand_int_range(rand, 0, SETS)];

			ranges_share(parent->set);
			ranges_release(model->set);
			*model = *parent;
		}
		range.end = range.start + g_rand_int_range(rand, 0, 30);
		ranges_put(&model->set, range);
		for (uint64_t address = range.start; address < range.end; address++) {
			model->target[address] = range.target;
			model->offset[address] = range.offset + address - range.start;
		}
		for (int i = 0; i < SETS; i++)
			assert_agrees(&models[i]);
	}
	for (int i = 0; i < SETS; i++)
		ranges_release(models[i].set);
}

int main(void)
{
	const struct CMUnitTest tests[] = { cmocka_unit_test(copies_change_independently) };

	return cmocka_run_group_tests(tests, NULL, NULL);
}
