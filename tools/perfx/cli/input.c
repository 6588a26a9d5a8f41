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
#include "render/json.h"
#include "render/message.h"

#define DEFAULT_PATH "perf.data"
#define PIPE_PATIENCE_MS 1000
#define SYMBOL_WARNINGS_SHOWN 3

/* What the recordings that have been read so far have left behind. */
struct input_state {
	unsigned int next_path, nr_read;
	struct session_totals totals;
	GArray *rate_changes;
	uint64_t earliest, begin, end;
	/* Messages: about files that are damaged, incomplete or odd, and about symbols. */
	GPtrArray *errors, *faults, *oddities, *symbols;
	/* The set of those about symbols, which most recordings of a series repeat. */
	GHashTable *said;
	char *incomplete;
};

bool option_input(void *value, const char *text, GError **error)
{
	const char *earlier = *(const char **)value;

	if (earlier && !g_str_equal(earlier, text))
		say_warning(
			"%s is ignored: the last -i counts, as in perf; to sum recordings, name them without -i",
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

static const char *name_of(const char *path)
{
	return g_str_equal(path, "-") ? "standard input" : path;
}

/* Widens *@first and *@last to the samples of a file. One that is damaged is reported later. */
static bool find_sample_span(const char *path, uint64_t *first, uint64_t *last, GError **error)
{
	g_autoptr(reader_t) reader = NULL;
	const struct recording *recording;
	const struct record *record;
	struct stat file;

	if (g_str_equal(path, "-") || (!stat(path, &file) && !S_ISREG(file.st_mode)))
		return fail(error, ESPIPE, "--time in percent needs a file, not a stream");
	reader = reader_open(path, NULL);
	if (!reader)
		return true;
	recording = reader_recording(reader);
	if (recording->first_sample_time &&
	    recording->last_sample_time >= recording->first_sample_time) {
		*first = MIN(*first, recording->first_sample_time);
		*last = MAX(*last, recording->last_sample_time);
		return true;
	}
	while ((record = reader_next(reader, NULL))) {
		if (record->header->type != PERF_RECORD_SAMPLE || !record->sample.time)
			continue;
		*first = MIN(*first, record->sample.time);
		*last = MAX(*last, record->sample.time);
	}
	return true;
}

static uint64_t time_at(uint64_t first, uint64_t last, double percent)
{
	return first + (uint64_t)((long double)(last - first) * percent / 100);
}

static bool set_time_filter(struct recording_input *input, GError **error)
{
	struct sample_filter *filter = &input->options.filter;
	uint64_t first = UINT64_MAX, last = 0;

	filter->from = input->time.from;
	filter->until = input->time.until;
	filter->from_is_offset = input->time.from_is_offset;
	filter->until_is_offset = input->time.until_is_offset;
	if (!input->time.relative)
		return true;
	for (unsigned int i = 0; i < input->nr_paths; i++) {
		if (!find_sample_span(input->paths[i], &first, &last, error))
			return false;
	}
	if (!last && !access(input->paths[0], R_OK))
		return fail(error, ENODATA, "--time in percent needs samples with times");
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
	    (span->from <= session->end && (!span->until || span->until >= session->earliest)))
		return true;
	return fail(
		error, ERANGE,
		"the span of --time is outside the recording, which runs from %.6f to %.6f, or +0 to +%.6f%s",
		(double)session->begin / NS_PER_S, (double)session->end / NS_PER_S,
		(double)length / NS_PER_S,
		fits_as_offsets ? "; for seconds from its start, put a '+' before each end" : "");
}

bool input_check_filters(struct recording_input *input)
{
	g_autoptr(GError) error = NULL;

	progress_end(&input->progress);
	if (input->state->errors->len ||
	    (check_filters(input, &error) && check_span(input, &error)))
		return true;
	say_error("%s: %s", input->name, error->message);
	return false;
}

void input_copy_options(struct recording_input *input, const struct recording_input *from)
{
	const struct sample_filter *filter = &from->options.filter;

	input->quiet = from->quiet;
	input->verbose = from->verbose;
	input->time = from->time;
	input->options = from->options;
	input->options.filter = (struct sample_filter){
		.cpus = filter->cpus ? cpus_copy(filter->cpus) : NULL,
		.pids = filter->pids ? g_hash_table_ref(filter->pids) : NULL,
		.tids = filter->tids ? g_hash_table_ref(filter->tids) : NULL,
		.comms = filter->comms ? g_hash_table_ref(filter->comms) : NULL,
	};
}

static void show_progress_of_all(void *context, double share)
{
	struct recording_input *input = context;

	if (input->nr_paths > 1)
		share = (input->state->next_path - 1 + MAX(share, 0)) / input->nr_paths;
	progress_update(&input->progress, share);
}

static void note_incomplete(struct recording_input *input, const char *path, const char *reason)
{
	if (!input->state->incomplete)
		input->state->incomplete =
			input->nr_paths > 1 ? g_strdup_printf("%s: %s", name_of(path), reason)
					    : g_strdup(reason);
}

/* Replaces the session, unless the recording cannot be read or does not suit the filters. */
static bool open_recording(struct recording_input *input, const char *path)
{
	g_autoptr(GError) error = NULL;
	struct reader *reader = reader_open(path, &error);
	struct session *earlier = input->session;
	bool unrecorded = !reader && error->code == ENOENT && g_str_equal(path, DEFAULT_PATH);

	input->session = reader ? session_new(reader, &input->options, &error) : NULL;
	if (input->session && check_filters(input, &error)) {
		session_free(earlier);
		input->path = path;
		return true;
	}
	/* session_new() fails only for an option, which would fail with every recording. */
	if (reader && !input->session) {
		text_add_line(input->state->errors, "%s", error->message);
		input->state->next_path = input->nr_paths;
	} else {
		text_add_line(input->state->errors, "%s: %s%s", name_of(path), error->message,
			      unrecorded ? "; run 'perfx record' first, or name a file with -i"
					 : "");
	}
	note_incomplete(input, path, error->message);
	session_free(input->session);
	input->session = earlier;
	return false;
}

static bool open_next(struct recording_input *input)
{
	while (input->state->next_path < input->nr_paths) {
		if (open_recording(input, input->paths[input->state->next_path++]))
			return true;
	}
	return false;
}

static struct input_state *state_new(void)
{
	struct input_state *state = g_new0(struct input_state, 1);

	state->rate_changes = g_array_new(false, false, sizeof(struct rate_change));
	state->errors = g_ptr_array_new_with_free_func(g_free);
	state->faults = g_ptr_array_new_with_free_func(g_free);
	state->oddities = g_ptr_array_new_with_free_func(g_free);
	state->symbols = g_ptr_array_new_with_free_func(g_free);
	state->said = g_hash_table_new(g_str_hash, g_str_equal);
	return state;
}

static void state_free(struct input_state *state)
{
	g_array_unref(state->rate_changes);
	g_ptr_array_unref(state->errors);
	g_ptr_array_unref(state->faults);
	g_ptr_array_unref(state->oddities);
	g_ptr_array_unref(state->symbols);
	g_hash_table_unref(state->said);
	g_free(state->incomplete);
	g_free(state);
}

static void say_each(const GPtrArray *lines, void (*say)(const char *format, ...))
{
	for (guint i = 0; i < lines->len; i++)
		say("%s", (const char *)lines->pdata[i]);
}

bool input_open(struct recording_input *input, bool show_progress)
{
	g_autoptr(GError) error = NULL;

	if (!input->path && !(input->words && *input->words))
		input->path = default_path();
	input->state = state_new();
	input->paths = input_list_recordings(input->path, input->words, &error);
	if (!input->paths)
		return say_failure(error, false);
	input->nr_paths = g_strv_length(input->paths);
	input->name = input->nr_paths == 1
			      ? g_strdup(name_of(input->paths[0]))
			      : g_strdup_printf("%s and %u more", name_of(input->paths[0]),
						input->nr_paths - 1);
	if (input->takes_one && input->nr_paths > 1)
		fail(&error, EINVAL, "%s describes one recording", input->takes_one);
	if (error || !set_time_filter(input, &error)) {
		say_error("%s: %s", input->name, error->message);
		return false;
	}
	if (show_progress && !input->quiet && progress_start(&input->progress)) {
		input->options.progress = show_progress_of_all;
		input->options.progress_context = input;
	}
	input->options.symbols.debuginfod = *(g_getenv("DEBUGINFOD_URLS") ?: "");
	if (!open_next(input))
		say_each(input->state->errors, say_error);
	return input->session;
}

void input_close(struct recording_input *input)
{
	struct sample_filter *filter = &input->options.filter;

	session_free(input->session);
	g_clear_pointer(&input->state, state_free);
	g_strfreev(input->paths);
	g_free(input->name);
	g_free(filter->cpus);
	g_clear_pointer(&filter->pids, g_hash_table_unref);
	g_clear_pointer(&filter->tids, g_hash_table_unref);
	g_clear_pointer(&filter->comms, g_hash_table_unref);
}

static void keep_oddities(struct recording_input *input)
{
	const struct session *session = input->session;
	const GPtrArray *symbols = symbolizer_warnings(session->symbolizer);
	uint64_t late = reader_late_records(session->reader);
	struct input_state *state = input->state;
	const char *name = name_of(input->path);

	if (session->totals.stray_samples)
		text_add_line(
			state->oddities,
			"%s of the samples in %s belong to no event of the file, and are left out",
			format_count(session->totals.stray_samples).text, name);
	if (late)
		text_add_line(
			state->oddities,
			"%s of the records in %s were too far out of order to be sorted; some samples may have the wrong names",
			format_count(late).text, name);
	if (session->recording->is_followed)
		text_add_line(state->oddities,
			      "%s holds more than one recording, and all but the first are ignored",
			      name);
	if (session->recording->has_hardware_trace)
		text_add_line(state->oddities,
			      "the hardware trace in %s is skipped; stock perf decodes it", name);
	for (guint i = 0; i < symbols->len; i++) {
		if (g_hash_table_contains(state->said, symbols->pdata[i]))
			continue;
		g_ptr_array_add(state->symbols, g_strdup(symbols->pdata[i]));
		g_hash_table_add(state->said, state->symbols->pdata[state->symbols->len - 1]);
	}
}

static void keep_messages(struct recording_input *input, GError **damage)
{
	const char *incomplete = reader_incomplete(input->session->reader);

	if (*damage)
		text_add_line(input->state->errors, "%s: %s", name_of(input->path),
			      (*damage)->message);
	else if (incomplete)
		text_add_line(input->state->faults, "%s is incomplete: %s", name_of(input->path),
			      incomplete);
	if (incomplete)
		note_incomplete(input, input->path, incomplete);
	g_clear_error(damage);
	keep_oddities(input);
	input->state->nr_read++;
}

static void keep_totals(struct input_state *state, const struct session *session)
{
	const GArray *changes = session->rate_changes;

	state->totals.samples += session->totals.samples;
	state->totals.stray_samples += session->totals.stray_samples;
	state->totals.lost_records += session->totals.lost_records;
	for (size_t type = 0; type < RECORD_TYPE_LIMIT; type++)
		state->totals.records[type] += session->totals.records[type];
	g_array_append_vals(state->rate_changes, changes->data,
			    MIN(changes->len, RATE_CHANGES_KEPT - state->rate_changes->len));
	if (session->begin && (!state->begin || session->begin < state->begin))
		state->begin = session->begin;
	if (session->earliest && (!state->earliest || session->earliest < state->earliest))
		state->earliest = session->earliest;
	state->end = MAX(state->end, session->end);
}

bool input_next(struct recording_input *input, GError **damage)
{
	struct input_state *state = input->state;
	struct session *session = input->session;

	keep_messages(input, damage);
	keep_totals(state, session);
	/* The first recording has turned the offsets of --time into times, which hold for all. */
	input->options.filter = session->options.filter;
	if (open_next(input))
		return true;
	session->totals = state->totals;
	session->earliest = state->earliest;
	session->begin = state->begin;
	session->end = state->end;
	g_array_unref(session->rate_changes);
	session->rate_changes = g_array_ref(state->rate_changes);
	return false;
}

void input_read_head(struct recording_input *input)
{
	g_autoptr(GError) damage = NULL;
	const struct record *record;

	do
		record = reader_next(input->session->reader, &damage);
	while (record && record->header->type != PERF_RECORD_SAMPLE);
	keep_messages(input, &damage);
	progress_end(&input->progress);
}

const char *input_incomplete(const struct recording_input *input)
{
	return input->state->incomplete;
}

json_object *input_json_document(const struct recording_input *input)
{
	json_object *document = json_document();

	json_add_bool(document, "complete", !input_incomplete(input));
	json_add_string(document, "incomplete_reason", input_incomplete(input));
	json_add_u64(document, "recordings", input->state->nr_read);
	json_add_u64(document, "samples", input->session->totals.samples);
	json_add_u64(document, "lost_records", input->session->totals.lost_records);
	return document;
}

GPtrArray *input_warnings(const struct recording_input *input)
{
	const struct input_state *state = input->state;
	GPtrArray *all[] = { state->errors, state->faults, state->oddities, state->symbols };
	GPtrArray *lines = g_ptr_array_new();

	for (size_t i = 0; i < G_N_ELEMENTS(all); i++)
		g_ptr_array_extend(lines, all[i], NULL, NULL);
	return lines;
}

int input_conclude(struct recording_input *input)
{
	const struct input_state *state = input->state;
	unsigned int shown = state->symbols->len;

	progress_end(&input->progress);
	if (!input->verbose && shown > SYMBOL_WARNINGS_SHOWN + 1)
		shown = SYMBOL_WARNINGS_SHOWN;
	if (!input->quiet) {
		say_each(state->oddities, say_warning);
		for (unsigned int i = 0; i < shown; i++)
			say_warning("%s", (const char *)state->symbols->pdata[i]);
		if (shown < state->symbols->len)
			say_warning("%u more objects gave no symbols; -v lists them",
				    state->symbols->len - shown);
	}
	say_each(state->faults, say_warning);
	say_each(state->errors, say_error);
	return state->errors->len ? EXIT_FAILED : EXIT_DONE;
}

int input_apply_gate(const struct recording_input *input, const struct bill *bill,
		     double max_percent, int status)
{
	g_autofree char *why = NULL;
	enum gate_verdict verdict;

	if (isnan(max_percent))
		return status;
	verdict = bill_gate(bill, max_percent, !input_incomplete(input), &why);
	if (verdict != GATE_PASSED) {
		say_error("%s", why);
		return verdict == GATE_OVER ? EXIT_OVER_BUDGET : EXIT_FAILED;
	}
	if (!input->quiet)
		say_note("%s", why);
	return status;
}
