// SPDX-License-Identifier: GPL-2.0
#include "cli/stat.h"

#include <errno.h>
#include <fcntl.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/draft.h"
#include "base/file.h"
#include "base/text.h"
#include "render/bill.h"
#include "render/message.h"

struct stat_output {
	const struct stat_options *options;
	struct counts_style style;
	GPtrArray *notes;
	/* The intervals so far, for --format=json. */
	json_object *intervals;
	bool has_heading;
	/* Where the rows go. It is opened only when there are some, as @style.out is. */
	struct draft draft;
	time_t started;
	sink_waiter *wait;
	void *wait_context;
};

struct stat_output *stat_output_new(const struct stat_options *options, sink_waiter *wait,
				    void *wait_context)
{
	struct stat_output *output = g_new0(struct stat_output, 1);

	output->options = options;
	output->style = options->style;
	output->started = time(NULL);
	output->wait = wait;
	output->wait_context = wait_context;
	output->notes = g_ptr_array_new_with_free_func(g_free);
	output->intervals = json_object_new_array();
	return output;
}

static bool goes_to_stderr(const struct stat_options *options)
{
	return !options->path && options->log_fd == STDERR_FILENO;
}

static bool goes_to_file(const struct stat_options *options)
{
	return options->path && strcmp(options->path, "-") != 0;
}

static int descriptor_of(const struct stat_options *options)
{
	return options->path ? STDOUT_FILENO : (int)options->log_fd;
}

static bool fail_writing(const struct stat_options *options, GError **error)
{
	int code = errno;
	const char *cause = code == ECANCELED ? "its reader has stalled" : g_strerror(code);

	if (goes_to_file(options))
		return fail(error, code, "cannot write %s: %s", options->path, cause);
	return fail(error, code, "cannot write to descriptor %d: %s", descriptor_of(options),
		    cause);
}

bool stat_output_check(const struct stat_options *options, GError **error)
{
	int flags;

	if (goes_to_file(options))
		return draft_check(options->path, error);
	flags = fcntl(descriptor_of(options), F_GETFL);
	errno = EBADF;
	return (flags >= 0 && (flags & O_ACCMODE) != O_RDONLY) || fail_writing(options, error);
}

/* A pipe that has room takes PIPE_BUF bytes without blocking, so signals never have to wait. */
static ssize_t write_when_ready(void *cookie, const char *bytes, size_t size)
{
	const struct stat_output *output = cookie;

	for (size_t done = 0; done < size; done += PIPE_BUF) {
		if (!output->wait(output->wait_context, output->draft.fd)) {
			errno = ECANCELED;
			return 0;
		}
		if (!write_all(output->draft.fd, bytes + done, MIN(size - done, PIPE_BUF)))
			return 0;
	}
	return (ssize_t)size;
}

static bool open_descriptor(struct stat_output *output, GError **error)
{
	const struct stat_options *options = output->options;

	if (goes_to_file(options) && !options->append)
		return draft_open(&output->draft, options->path, NULL, error);
	output->draft.name = g_strdup(options->path ?: "the log");
	output->draft.fd = goes_to_file(options)
				   ? open(options->path, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC,
					  DEFFILEMODE)
				   : fcntl(descriptor_of(options), F_DUPFD_CLOEXEC, 0);
	return output->draft.fd >= 0 || fail_writing(options, error);
}

/* A stream of our own is buffered, so that the workload's output cannot split a line. */
static bool open_stream(struct stat_output *output, GError **error)
{
	enum counts_layout layout = output->style.layout;
	char date[32];

	if (output->style.out)
		return true;
	if (!open_descriptor(output, error))
		return false;
	output->style.out =
		fopencookie(output, "w", (cookie_io_functions_t){ .write = write_when_ready });
	if (!output->style.out)
		return fail_writing(output->options, error);
	if (goes_to_file(output->options) && (layout == LAYOUT_TEXT || layout == LAYOUT_SEPARATED))
		fprintf(output->style.out, "# started on %s\n", ctime_r(&output->started, date));
	return true;
}

void stat_output_note(struct stat_output *output, const char *format, ...)
{
	g_autofree char *note = NULL;
	va_list args;

	va_start(args, format);
	note = g_strdup_vprintf(format, args);
	va_end(args);
	if (g_ptr_array_find_with_equal_func(output->notes, note, g_str_equal, NULL))
		return;
	g_ptr_array_add(output->notes, g_strdup(note));
	if (output->options->quiet)
		return;
	if (output->style.layout == LAYOUT_TEXT || !goes_to_stderr(output->options)) {
		say_note("%s", note);
	} else if (output->style.layout == LAYOUT_SEPARATED) {
		g_autofree char *safe = text_safe(note);

		fprintf(stderr, "# %s\n", safe);
	} else if (output->style.layout == LAYOUT_JSON_LINES) {
		g_autoptr(json_object) line = json_object_new_object();

		json_add_string(line, "note", note);
		json_print_line(line, stderr);
	}
}

/* The earlier file is replaced once the first rows are written, so that tail can follow -I. */
static bool flush(struct stat_output *output, GError **error)
{
	struct stat file;

	if (fflush(output->style.out) || ferror(output->style.out))
		return fail_writing(output->options, error);
	if (goes_to_file(output->options) && !fstat(output->draft.fd, &file) && !file.st_nlink &&
	    !path_names_descriptor(output->options->path))
		stat_output_note(output,
				 "%s was removed or replaced during the run, and the rows are lost",
				 output->options->path);
	return draft_commit(&output->draft, error);
}

/* Bare rows have no column for why an event was not counted, so that becomes a note. */
static void print_rows(struct stat_output *output, const struct count_table *counts, double at_ns)
{
	for (unsigned int i = 0; i < counts->rows->len; i++) {
		const struct count_row *row = counts->rows->pdata[i];

		if (row->status == COUNT_NOT_COUNTED && (row->enabled_ns > 0 || row->event->busy))
			stat_output_note(output, "not counted: %s", row->reason);
	}
	counts_print_rows(&output->style, counts, at_ns);
}

bool stat_output_interval(struct stat_output *output, const struct count_table *counts,
			  uint64_t at_ns, GError **error)
{
	if (output->options->quiet)
		return true;
	if (output->style.layout == LAYOUT_DOCUMENT) {
		json_object *interval = json_add_object(output->intervals, NULL);

		json_add_u64(interval, "time_ns", at_ns);
		counts_add_json(interval, counts);
		return true;
	}
	if (!open_stream(output, error))
		return false;
	if (output->style.layout == LAYOUT_TEXT && !output->has_heading)
		counts_print_interval_heading(&output->style, counts->split);
	output->has_heading = true;
	print_rows(output, counts, (double)at_ns);
	return flush(output, error);
}

/* Describes the target in perf's words, since scripts look for them. */
static char *subject_of(const struct stat_options *options)
{
	const struct target *target = &options->selection.target;
	g_autofree char *text = target_describe(target);

	if (target_is_cpus(target) && !target->cpus)
		return g_strdup("'system wide'");
	if (text)
		return g_steal_pointer(&text);
	text = g_strjoinv(" ", options->command);
	return g_strdup_printf("'%s'", text);
}

static void print_document(struct stat_output *output, const struct count_table *counts,
			   const struct bill *bill, bool complete)
{
	g_autoptr(json_object) document = json_document();
	json_object *notes;

	json_add_bool(document, "complete", complete);
	json_add_int(document, "samples", 0);
	json_add_int(document, "runs", counts->runs);
	counts_add_json(document, counts);
	if (output->options->interval_ns)
		json_add(document, "intervals", json_object_get(output->intervals));
	notes = json_add_array(document, "notes");
	for (unsigned int i = 0; i < output->notes->len; i++)
		json_add_string(notes, NULL, output->notes->pdata[i]);
	if (bill)
		json_add(document, "overhead", bill_json(bill));
	json_print(document, output->style.out);
}

static void print_bill_as_comments(FILE *out, const struct bill *bill)
{
	char *text = NULL;
	size_t size = 0;
	FILE *memory = open_memstream(&text, &size);

	if (!memory)
		return;
	bill_print(memory, bill);
	fclose(memory);
	for (char *rest = g_strchomp(text), *line; (line = strsep(&rest, "\n"));)
		fprintf(out, "#%s%s\n", *line ? " " : "", line);
	free(text);
}

static void print_bill(const struct counts_style *style, const struct bill *bill)
{
	if (style->layout == LAYOUT_JSON_LINES) {
		g_autoptr(json_object) line = json_object_new_object();

		json_add(line, "overhead", bill_json(bill));
		json_print_line(line, style->out);
	} else if (style->layout == LAYOUT_SEPARATED) {
		print_bill_as_comments(style->out, bill);
	} else {
		bill_print(style->out, bill);
	}
}

bool stat_output_end(struct stat_output *output, const struct count_table *counts,
		     const struct bill *bill, bool complete, GError **error)
{
	const struct stat_options *options = output->options;
	bool wants_totals = !options->interval_ns || options->summary;
	g_autofree char *subject = subject_of(options);

	if (!open_stream(output, error))
		return false;
	if (options->quiet)
		return flush(output, error);
	if (output->style.layout == LAYOUT_DOCUMENT) {
		print_document(output, counts, bill, complete);
		return flush(output, error);
	}
	if (wants_totals && output->style.layout == LAYOUT_TEXT)
		counts_print_report(&output->style, counts, subject);
	else if (wants_totals)
		print_rows(output, counts, options->interval_ns ? INFINITY : NAN);
	if (bill)
		print_bill(&output->style, bill);
	return flush(output, error);
}

void stat_output_free(struct stat_output *output)
{
	if (!output)
		return;
	if (output->style.out)
		fclose(output->style.out);
	draft_clear(&output->draft);
	g_ptr_array_unref(output->notes);
	json_object_put(output->intervals);
	g_free(output);
}
