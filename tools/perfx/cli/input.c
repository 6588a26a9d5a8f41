// SPDX-License-Identifier: GPL-2.0
#include "cli/input.h"

#include <errno.h>
#include <math.h>
#include <poll.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/text.h"
#include "base/units.h"
#include "cli/command.h"
#include "render/message.h"

#define DEFAULT_PATH "perf.data"
#define PIPE_PATIENCE_MS 1000
#define SYMBOL_WARNINGS_SHOWN 3

bool option_input(void *value, const char *text, GError **error)
{
	const char *earlier = *(const char **)value;

	if (earlier && !g_str_equal(earlier, text))
		say_warning("%s is ignored: perfx reads one recording, that of the last -i",
			    earlier);
	return option_string(value, text, error);
}

/*
 * As in perf, a pipe on standard input comes before perf.data. But ssh, CI runners and the like
 * leave a pipe there that nobody writes to.
 */
static const char *default_path(void)
{
	struct pollfd pipe = { .fd = STDIN_FILENO, .events = POLLIN };
	struct stat status;

	if (file_is_recording_at(STDIN_FILENO, 0))
		say_warning("the recording on standard input is ignored, and this is " DEFAULT_PATH
			    "; '-i -' reads standard input");
	if (fstat(STDIN_FILENO, &status) || !S_ISFIFO(status.st_mode))
		return DEFAULT_PATH;
	if (!poll(&pipe, 1, access(DEFAULT_PATH, F_OK) ? -1 : PIPE_PATIENCE_MS))
		say_note("nothing came on standard input, so this is " DEFAULT_PATH
			 "; -i chooses without waiting");
	return pipe.revents & POLLIN ? "-" : DEFAULT_PATH;
}

static bool find_sample_span(const char *path, uint64_t *first, uint64_t *last, GError **error)
{
	g_autoptr(reader_t) reader = reader_open(path, error);
	const struct record *record;

	if (!reader)
		return false;
	*first = UINT64_MAX;
	while ((record = reader_next(reader, NULL))) {
		if (record->header->type != PERF_RECORD_SAMPLE || !record->sample.time)
			continue;
		*first = MIN(*first, record->sample.time);
		*last = MAX(*last, record->sample.time);
	}
	return *last || fail(error, ENODATA, "--time in percent needs samples with times");
}

static uint64_t time_at(uint64_t first, uint64_t last, double percent)
{
	return first + (uint64_t)((long double)(last - first) * percent / 100);
}

static bool set_time_filter(struct recording_input *input, struct reader *reader, GError **error)
{
	const struct recording *recording = reader_recording(reader);
	struct sample_filter *filter = &input->options.filter;
	uint64_t first = recording->first_sample_time, last = recording->last_sample_time;

	filter->from = input->time.from;
	filter->until = input->time.until;
	filter->from_is_offset = input->time.from_is_offset;
	filter->until_is_offset = input->time.until_is_offset;
	if (!input->time.relative)
		return true;
	if (!first || last < first) {
		if (g_str_equal(input->path, "-") || reader_progress(reader) < 0)
			return fail(error, ESPIPE, "--time in percent needs a file, not a stream");
		last = 0;
		if (!find_sample_span(input->path, &first, &last, error))
			return false;
	}
	/* Adjacent slices share no sample, and the first and last extend to the ends of the run. */
	if (input->time.from_percent > 0)
		filter->from = time_at(first, last, input->time.from_percent) + 1;
	if (input->time.until_percent < 100)
		filter->until = time_at(first, last, input->time.until_percent);
	return true;
}

static bool check_filters(const struct recording_input *input, GError **error)
{
	const struct sample_filter *filter = &input->options.filter;
	const struct recording *recording = input->session->recording;
	uint64_t fields = 0;

	for (unsigned int i = 0; i < recording->events->len; i++)
		fields |= recording_event(recording, i)->attr.sample_type;
	if (fields && filter->cpus && !input->is_for_bill && !(fields & PERF_SAMPLE_CPU))
		return fail(
			error, ENODATA,
			"its samples do not say which CPU they are from; record with -a, -C or --sample-cpu");
	if (fields && (filter->from || filter->until) && !(fields & PERF_SAMPLE_TIME))
		return fail(error, ENODATA, "its samples have no times for --time to go by");
	return true;
}

static bool check_span(const struct recording_input *input, GError **error)
{
	const struct session *session = input->session;
	const struct sample_filter *span = &session->options.filter;
	const struct time_range *typed = &input->time;
	uint64_t length = session->end - session->begin;
	bool fits_as_offsets =
		!typed->from_is_offset && !typed->until_is_offset && typed->from < length;

	if (typed->relative || !session->begin ||
	    (span->from <= session->end && (!span->until || span->until >= session->begin)))
		return true;
	return fail(
		error, ERANGE,
		"the span of --time is outside the recording, which runs from %.6f to %.6f, or +0 to +%.6f%s",
		(double)session->begin / NS_PER_S, (double)session->end / NS_PER_S,
		(double)length / NS_PER_S,
		fits_as_offsets ? "; for seconds from its start, put a '+' before each end" : "");
}

bool input_check_filters(const struct recording_input *input)
{
	g_autoptr(GError) error = NULL;

	if (check_filters(input, &error) && check_span(input, &error))
		return true;
	say_error("%s: %s", input->name, error->message);
	return false;
}

bool input_open(struct recording_input *input, bool show_progress)
{
	g_autoptr(GError) error = NULL;
	g_autoptr(reader_t) reader = NULL;

	if (!input->path)
		input->path = default_path();
	input->name = g_str_equal(input->path, "-") ? "standard input" : input->path;
	reader = reader_open(input->path, &error);
	if (!reader || !set_time_filter(input, reader, &error)) {
		bool unrecorded = error->code == ENOENT && g_str_equal(input->path, DEFAULT_PATH);

		say_error("%s: %s%s", input->name, error->message,
			  unrecorded ? "; run 'perfx record' first, or name a file with -i" : "");
		return false;
	}
	if (show_progress && !input->quiet && progress_start(&input->progress)) {
		input->options.progress = progress_update;
		input->options.progress_context = &input->progress;
	}
	input->options.symbols.debuginfod = *(g_getenv("DEBUGINFOD_URLS") ?: "");
	input->session = session_new(g_steal_pointer(&reader), &input->options, &error);
	if (!input->session)
		say_error("%s", error->message);
	else if (!check_filters(input, &error))
		say_error("%s: %s", input->name, error->message);
	return !error;
}

void input_close(struct recording_input *input)
{
	struct sample_filter *filter = &input->options.filter;

	session_free(input->session);
	g_free(filter->cpus);
	g_clear_pointer(&filter->pids, g_hash_table_unref);
	g_clear_pointer(&filter->tids, g_hash_table_unref);
	g_clear_pointer(&filter->comms, g_hash_table_unref);
}

void input_read_head(struct recording_input *input, GError **damage)
{
	const struct record *record;

	do
		record = reader_next(input->session->reader, damage);
	while (record && record->header->type != PERF_RECORD_SAMPLE);
}

static void add_oddities(GPtrArray *lines, const struct recording_input *input, bool all)
{
	const struct session *session = input->session;
	const GPtrArray *symbols = symbolizer_warnings(session->symbolizer);
	uint64_t late = reader_late_records(session->reader);
	unsigned int shown = symbols->len;

	if (session->totals.stray_samples)
		text_add_line(lines,
			      "%s of the samples belong to no event of the file, and are left out",
			      format_count(session->totals.stray_samples).text);
	if (late)
		text_add_line(
			lines,
			"%s of the records were too far out of order to be sorted; some samples may have the wrong names",
			format_count(late).text);
	if (session->recording->is_followed)
		text_add_line(lines,
			      "%s holds more than one recording, and all but the first are ignored",
			      input->name);
	if (session->recording->has_hardware_trace)
		text_add_line(lines, "the hardware trace in %s is skipped; stock perf decodes it",
			      input->name);
	if (!all && shown > SYMBOL_WARNINGS_SHOWN + 1)
		shown = SYMBOL_WARNINGS_SHOWN;
	for (unsigned int i = 0; i < shown; i++)
		text_add_line(lines, "%s", (const char *)symbols->pdata[i]);
	if (shown < symbols->len)
		text_add_line(lines, "%u more objects gave no symbols; -v lists them",
			      symbols->len - shown);
}

/* Returns why the file was not read whole, or NULL. The caller frees it. */
static char *fault_of(const struct recording_input *input, const GError *damage)
{
	const char *incomplete = reader_incomplete(input->session->reader);

	if (damage)
		return g_strdup_printf("%s: %s", input->name, damage->message);
	return incomplete ? g_strdup_printf("%s is incomplete: %s", input->name, incomplete) : NULL;
}

GPtrArray *input_warnings(const struct recording_input *input, const GError *damage)
{
	GPtrArray *lines = g_ptr_array_new_with_free_func(g_free);
	g_autofree char *fault = fault_of(input, damage);

	if (fault)
		text_add_line(lines, "%s", fault);
	add_oddities(lines, input, true);
	return lines;
}

int input_conclude(struct recording_input *input, const GError *damage)
{
	g_autoptr(GPtrArray) lines = g_ptr_array_new_with_free_func(g_free);
	g_autofree char *fault = fault_of(input, damage);

	progress_end(&input->progress);
	if (!input->quiet)
		add_oddities(lines, input, input->verbose);
	for (guint i = 0; i < lines->len; i++)
		say_warning("%s", (const char *)lines->pdata[i]);
	if (fault)
		(damage ? say_error : say_warning)("%s", fault);
	return damage ? EXIT_FAILED : EXIT_DONE;
}

int input_apply_gate(const struct recording_input *input, const struct bill *bill,
		     double max_percent, int status)
{
	g_autofree char *why = NULL;
	enum gate_verdict verdict;

	if (isnan(max_percent))
		return status;
	verdict = bill_gate(bill, max_percent, !reader_incomplete(input->session->reader), &why);
	if (verdict != GATE_PASSED) {
		say_error("%s", why);
		return verdict == GATE_OVER ? EXIT_OVER_BUDGET : EXIT_FAILED;
	}
	if (!input->quiet)
		say_note("%s", why);
	return status;
}
