// SPDX-License-Identifier: GPL-2.0
#include "cli/record_values.h"

#include "base/clock.h"
#include "base/parse.h"
#include "base/text.h"
#include "os/access.h"
#include "record/file/output.h"
#include "record/sampling.h"

#include <errno.h>
#include <linux/perf_overhead.h>
#include <string.h>
#include <unistd.h>
#include <zstd.h>

#define RING_BYTES_MAX (UINT64_C(1) << 31)

struct word {
	const char *name;
	uint64_t value;
};

/* @words ends with a NULL name. */
static bool look_up(const struct word *words, const char *text, uint64_t *value, GError **error)
{
	g_autoptr(GString) known = g_string_new(NULL);
	struct guess guess = { .typed = text };
	g_autofree char *hint = NULL;

	for (; words->name; words++) {
		if (!g_ascii_strcasecmp(words->name, text)) {
			*value = words->value;
			return true;
		}
		guess_offer(&guess, words->name);
		g_string_append_printf(known, "%s%s", known->len ? ", " : "", words->name);
	}
	hint = guess_hint(&guess, "");
	return fail(error, EINVAL, "'%s' is not one of %s%s", text, known->str, hint);
}

static bool parse_positive(const char *text, uint64_t *count, GError **error)
{
	return parse_count(text, count, error) &&
	       (*count || fail(error, EINVAL, "it must be above 0"));
}

bool option_frequency(void *value, const char *text, GError **error)
{
	struct sampling *sampling = value;
	g_autofree char *number = g_strstrip(g_ascii_strdown(text, -1));

	if (g_str_has_suffix(number, "hz"))
		return parse_positive(g_strdelimit(number, "hz", ' '), &sampling->frequency, error);
	if (!g_str_equal(number, "max"))
		return parse_positive(text, &sampling->frequency, error);
	sampling->frequency = access_rate_ceiling();
	return sampling->frequency != UINT64_MAX ||
	       fail(error, ENOENT, "cannot read kernel.perf_event_max_sample_rate");
}

bool option_period(void *value, const char *text, GError **error)
{
	return parse_positive(text, &((struct sampling *)value)->period, error);
}

bool option_frame_pointers(void *value, const char *text G_GNUC_UNUSED,
			   GError **error G_GNUC_UNUSED)
{
	struct sampling *sampling = value;

	if (sampling->call_graph == CALL_GRAPH_UNSET)
		sampling->call_graph = CALL_GRAPH_FP;
	return true;
}

static bool set_stack_limit(struct sampling *sampling, const char *text, GError **error)
{
	uint64_t size;

	if (sampling->call_graph == CALL_GRAPH_FP) {
		if (!parse_positive(text, &size, error))
			return false;
		sampling->max_frames = size;
		return size <= UINT16_MAX ||
		       fail(error, ERANGE, "a call chain has at most %d frames", UINT16_MAX);
	}
	if (sampling->call_graph != CALL_GRAPH_DWARF)
		return fail(error, EINVAL, "only fp and dwarf take a size");
	if (!parse_size(text, &size, error))
		return false;
	/* 64K is how people write the largest size. */
	if (!size || size > UINT16_MAX + 1)
		return fail(error, ERANGE, "a stack copy takes 8 to %d bytes", SAMPLING_MAX_STACK);
	sampling->stack_size = MIN((size + 7) / 8 * 8, SAMPLING_MAX_STACK);
	return true;
}

bool option_call_graph(void *value, const char *text, GError **error)
{
	static const struct word modes[] = {
		{ "fp", CALL_GRAPH_FP },
		{ "dwarf", CALL_GRAPH_DWARF },
		{ "lbr", CALL_GRAPH_LBR },
		{ "none", CALL_GRAPH_NONE },
		{ NULL, 0 },
	};
	g_autofree char *name = g_strstrip(g_strndup(text, strcspn(text, ",")));
	const char *comma = strchr(text, ',');
	struct sampling *sampling = value;
	uint64_t mode;

	if (!look_up(modes, name, &mode, error))
		return false;
	sampling->call_graph = mode;
	return !comma || set_stack_limit(sampling, comma + 1, error);
}

bool option_clock(void *value, const char *text, GError **error)
{
	static const struct word clocks[] = {
		{ "monotonic", CLOCK_MONOTONIC },
		{ "monotonic_raw", CLOCK_MONOTONIC_RAW },
		{ "realtime", CLOCK_REALTIME },
		{ "boottime", CLOCK_BOOTTIME },
		{ "tai", CLOCK_TAI },
		{ "perf", SAMPLING_PERF_CLOCK },
		{ "mono", CLOCK_MONOTONIC },
		{ "raw", CLOCK_MONOTONIC_RAW },
		{ "real", CLOCK_REALTIME },
		{ "boot", CLOCK_BOOTTIME },
		{ NULL, 0 },
	};
	struct sampling *sampling = value;
	guint64 number;
	uint64_t clock;

	if (!g_ascii_strncasecmp(text, "clock_", strlen("clock_")))
		text += strlen("clock_");
	if (g_ascii_string_to_unsigned(text, 10, 0, CLOCK_TAI, &number, NULL))
		clock = number;
	else if (!look_up(clocks, text, &clock, error))
		return false;
	sampling->clock_given = true;
	sampling->clock = (clockid_t)clock;
	return true;
}

bool option_any_branch(void *value, const char *text G_GNUC_UNUSED, GError **error)
{
	return option_branch_filter(value, "any", error);
}

bool option_branch_filter(void *value, const char *text, GError **error)
{
	static const struct word filters[] = {
		{ "any", PERF_SAMPLE_BRANCH_ANY },
		{ "any_call", PERF_SAMPLE_BRANCH_ANY_CALL },
		{ "any_ret", PERF_SAMPLE_BRANCH_ANY_RETURN },
		{ "call", PERF_SAMPLE_BRANCH_CALL },
		{ "ind_call", PERF_SAMPLE_BRANCH_IND_CALL },
		{ "ind_jmp", PERF_SAMPLE_BRANCH_IND_JUMP },
		{ "cond", PERF_SAMPLE_BRANCH_COND },
		{ "u", PERF_SAMPLE_BRANCH_USER },
		{ "k", PERF_SAMPLE_BRANCH_KERNEL },
		{ "hv", PERF_SAMPLE_BRANCH_HV },
		{ "save_type", PERF_SAMPLE_BRANCH_TYPE_SAVE },
		{ NULL, 0 },
	};
	g_auto(GStrv) names = g_strsplit(text, ",", -1);
	struct sampling *sampling = value;

	for (char **name = names; *name; name++) {
		uint64_t filter;

		if (!look_up(filters, g_strstrip(*name), &filter, error))
			return false;
		sampling->branches |= filter;
	}
	if (!(sampling->branches & ~(PERF_SAMPLE_BRANCH_PLM_ALL | PERF_SAMPLE_BRANCH_TYPE_SAVE)))
		sampling->branches |= PERF_SAMPLE_BRANCH_ANY;
	return true;
}

bool option_ring_pages(void *value, const char *text, GError **error)
{
	uint64_t page = getpagesize(), size, pages = 1;
	bool in_bytes = strpbrk(text, "BKMGbkmg");

	if (!parse_size(text, &size, error))
		return false;
	if (!size || size > RING_BYTES_MAX / (in_bytes ? 1 : page))
		return fail(error, ERANGE, "a ring takes from 1 page to 2G");
	while (pages * (in_bytes ? page : 1) < size)
		pages *= 2;
	*(unsigned int *)value = pages;
	return true;
}

bool option_compression(void *value, const char *text, GError **error)
{
	uint64_t level = 1;

	if (text && !parse_count(text, &level, error))
		return false;
	if (level > (uint64_t)ZSTD_maxCLevel())
		return fail(error, ERANGE, "the highest level is %d", ZSTD_maxCLevel());
	*(int *)value = (int)level;
	return true;
}

/* As in perf, "1m" is a minute and "1M" a megabyte. */
static bool add_rotation(struct rotation *rotation, const char *text, GError **error)
{
	bool is_time = *text && strchr("smhd", text[strlen(text) - 1]);

	if (g_str_equal(text, "signal")) {
		rotation->on_signal = true;
		return true;
	}
	is_time |= g_str_has_suffix(text, "min") || g_str_has_suffix(text, "sec");
	if (is_time && parse_duration(text, NS_PER_S, &rotation->every_ns, NULL) &&
	    rotation->every_ns)
		return true;
	if (!is_time && strpbrk(text, "BKMGTbkg") &&
	    parse_size(text, &rotation->every_bytes, NULL) && rotation->every_bytes)
		return true;
	return fail(error, EINVAL, "'%s' is not 'signal', a size as 100M, or a time as 30s", text);
}

bool option_rotation(void *value, const char *text, GError **error)
{
	g_auto(GStrv) triggers = g_strsplit(text && *text ? text : "signal", ",", -1);
	struct rotation *rotation = value;

	for (char **trigger = triggers; *trigger; trigger++) {
		if (!add_rotation(rotation, g_strstrip(*trigger), error))
			return false;
	}
	/* perf switches on SIGUSR2 whatever else it switches on. */
	rotation->on_signal = true;
	return true;
}

bool option_overhead_interval(void *value, const char *text, GError **error)
{
	uint64_t *interval_ns = value;

	if (!parse_duration(text, NS_PER_MS, interval_ns, error))
		return false;
	if (*interval_ns < PERF_OVERHEAD_INTERVAL_MIN || *interval_ns > PERF_OVERHEAD_INTERVAL_MAX)
		return fail(error, ERANGE, "it must be between 1 ms and 1 hour");
	return true;
}

bool option_budget(void *value, const char *text, GError **error)
{
	double *percent = value;

	if (!parse_percent(text, percent, error))
		return false;
	return (*percent > 0 && *percent <= 100) ||
	       fail(error, ERANGE, "it must be above 0%% and at most 100%%");
}
