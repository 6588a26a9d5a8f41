// SPDX-License-Identifier: GPL-2.0
/* Values on their way in from people, and out to them. */
#include <string.h>

#include "base/clock.h"
#include "base/cpus.h"
#include "base/parse.h"
#include "base/stats.h"
#include "base/text.h"
#include "base/units.h"
#include "render/json.h"
#include "tests/unit/test.h"

struct parsed {
	const char *text;
	uint64_t value;
};

static bool parse_seconds(const char *text, uint64_t *ns, GError **error)
{
	return parse_duration(text, NS_PER_S, ns, error);
}

static void assert_parses(bool (*parse)(const char *, uint64_t *, GError **),
			  const struct parsed *good, const char *const *bad)
{
	uint64_t value;

	for (; good->text; good++) {
		if (!parse(good->text, &value, NULL))
			fail_msg("'%s' was refused", good->text);
		assert_int_equal(value, good->value);
	}
	for (; *bad; bad++) {
		g_autoptr(GError) error = NULL;

		if (parse(*bad, &value, &error))
			fail_msg("'%s' was taken", *bad);
		assert_non_null(strstr(error->message, *bad));
	}
}

TEST(counts)
{
	static const struct parsed good[] = {
		{ "4000", 4000 },
		{ " 4,000 ", 4000 },
		{ "1_000_000", 1000000 },
		{ "4k", 4000 },
		{ "4.000k", 4000 },
		{ "4.0", 4 },
		{ "1.1K", 1100 },
		{ "1e6", 1000000 },
		{ "0x1f", 31 },
		{ "010", 10 },
		{ "18446744073709551615", UINT64_MAX },
		{ NULL, 0 },
	};
	static const char *const bad[] = {
		"",	"-1",	 "1.5",	   "0,500", "4,00",
		"ten",	"0x",	 "1 2",	   "nan",   "18446744073709551616",
		"1e30", "1.000", "10.000", NULL
	};

	assert_parses(parse_count, good, bad);
}

TEST(sizes)
{
	static const struct parsed good[] = { { "64K", 65536 },	  { "64 kb", 65536 },
					      { "100B", 100 },	  { "1.5MiB", 1572864 },
					      { ".5g", 1 << 29 }, { NULL, 0 } };
	static const char *const bad[] = { "K", "64Q", "0.1", "99999999T", NULL };

	assert_parses(parse_size, good, bad);
}

TEST(durations)
{
	static const struct parsed good[] = { { "2s", 2 * NS_PER_S },
					      { "0.5", 500 * NS_PER_MS },
					      { "100 ms", 100 * NS_PER_MS },
					      { "5m", 300 * NS_PER_S },
					      { "1.5us", 1500 },
					      { "1.000", NS_PER_S },
					      { NULL, 0 } };
	static const char *const bad[] = { "2x", "0,5", "-2s", "inf", "0.1ns", "99999d", NULL };

	assert_parses(parse_seconds, good, bad);
}

TEST(percentages)
{
	double percent;

	assert_true(parse_percent("1%", &percent, NULL) && percent == 1);
	assert_true(parse_percent("0.5", &percent, NULL) && percent == 0.5);
	assert_true(parse_percent("2.5 %", &percent, NULL) && percent == 2.5);
	assert_false(parse_percent("%", &percent, NULL) || parse_percent("-1%", &percent, NULL) ||
		     parse_percent("1%%", &percent, NULL) ||
		     parse_percent("1e999", &percent, NULL));
}

TEST(lists_of_cpus)
{
	g_autofree struct cpus *cpus = cpus_parse("8, 2-3,0-2 ,10,9\n", NULL);
	g_autofree char *text = cpus_format(cpus);

	assert_string_equal(text, "0-3,8-10");
	assert_true(cpus->count == 7 && cpus_has(cpus, 9) && !cpus_has(cpus, 4));
	assert_true(!cpus_parse("3-1", NULL) && !cpus_parse("-1", NULL) && !cpus_parse("1-", NULL));
	assert_true(!cpus_parse("0-4000000000", NULL) && !cpus_parse("all", NULL));
}

TEST(figures)
{
	assert_string_equal(format_count(999).text, "999");
	assert_string_equal(format_count(UINT64_MAX).text, "18,446,744,073,709,551,615");
	assert_string_equal(format_decimal(-123456.789, 2).text, "-123,456.79");
	assert_string_equal(format_duration(850).text, "850 ns");
	assert_string_equal(format_duration(999600).text, "1.00 ms");
	assert_string_equal(format_duration(-88e6).text, "-88.0 ms");
	assert_string_equal(format_duration(3600e9).text, "3,600 s");
	assert_string_equal(format_duration(NAN).text, "unknown");
	assert_string_equal(format_size(1536).text, "1.50 KiB");
	assert_string_equal(format_percent(0.001).text, "<0.01%");
}

TEST(statistics)
{
	const double values[] = { 9, 1, 2, 4, 6, 1, 2 };
	struct summary summary = stats_summarize(values, G_N_ELEMENTS(values));

	assert_true(summary.median == 2 && summary.mad == 1 && summary.min == 1 &&
		    summary.max == 9);
	assert_near(summary.p95, 8.1);
	assert_near(summary.mean, 25.0 / 7);
	assert_near(summary.deviation, 2.99205);
	assert_near(summary.mean_error, 1.13089);
	assert_near(stats_median(values, 4), 3);
	assert_true(isnan(stats_summarize(values, 1).deviation) && isnan(stats_median(NULL, 0)));
}

TEST(text_cannot_steer_a_terminal)
{
	/* An escape sequence, a C1 control, a direction override, and a broken character. */
	const char hostile[] = { 'a', 033, '\n', 0xc2, 0x9b, 0xe2, 0x80, 0xae, 0xe2, 0 };
	g_autofree char *safe = text_safe(hostile);
	g_autofree char *kept = text_safe("größe 測定");

	assert_string_equal(safe, "a\\x1b\\x0a\\xc2\\x9b\\xe2\\x80\\xae\\xe2");
	assert_string_equal(kept, "größe 測定");
}

TEST(json_stays_valid)
{
	g_autoptr(json_object) array = json_object_new_array();

	json_add_string(array, NULL, "a\xff");
	json_add_double(array, NULL, NAN);
	json_add_double(array, NULL, 0.1);
	json_add_known(array, NULL, false, 0);
	assert_string_equal(json_object_to_json_string_ext(array, JSON_C_TO_STRING_PLAIN),
			    "[\"a\xef\xbf\xbd\",null,0.1,null]");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(counts),	    cmocka_unit_test(sizes),
		cmocka_unit_test(durations),	    cmocka_unit_test(percentages),
		cmocka_unit_test(lists_of_cpus),    cmocka_unit_test(figures),
		cmocka_unit_test(statistics),	    cmocka_unit_test(text_cannot_steer_a_terminal),
		cmocka_unit_test(json_stays_valid),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
