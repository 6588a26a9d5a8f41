/* SPDX-License-Identifier: GPL-2.0 */
/* cmocka, with what it needs before it. Include this last: its fail() hides perfx's. */
#ifndef PERFX_TESTS_UNIT_TEST_H
#define PERFX_TESTS_UNIT_TEST_H

#include <glib.h>
#include <math.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>

#include <cmocka.h>

#define TEST(name) static void name(void **state G_GNUC_UNUSED)

/* cmocka's own comparison has only a float's precision, and lets NAN pass. */
#define assert_near(found, expected)                                 \
	do {                                                         \
		double found_ = (found), expected_ = (expected);     \
		if (!(fabs(found_ - expected_) <= 1e-4))             \
			fail_msg("%f is not %f", found_, expected_); \
	} while (0)

#endif
