// SPDX-License-Identifier: GPL-2.0
#include "render/bill.h"

#include <math.h>

#include "analysis/trie.h"
#include "cli/command.h"
#include "cli/input.h"
#include "render/message.h"
#include "render/recording.h"
#include "render/terminal.h"

/* Returns a struct weight for each event, of the samples that pass the filters. */
static GArray *read_samples(struct session *session, GError **damage)
{
	GArray *weights = g_array_new(false, true, sizeof(struct weight));
	const struct resolved_sample *resolved;

	while ((resolved = session_next(session, damage))) {
		if (!resolved->selected)
			continue;
		g_array_set_size(weights, MAX(weights->len, resolved->event->index + 1));
		weight_add(&g_array_index(weights, struct weight, resolved->event->index),
			   (struct weight){ resolved->period, 1 });
	}
	return g_array_set_size(weights, session->recording->events->len);
}

static void print_json(struct session *session, const GArray *weights, const struct bill *bill)
{
	g_autoptr(json_object) document = recording_json_document(session);
	json_object *events = json_add_array(document, "events");

	for (guint i = 0; i < weights->len; i++) {
		const struct weight *weight = &g_array_index(weights, struct weight, i);
		json_object *event = json_add_object(events, NULL);

		json_add_string(
			event, "name",
			session_event_name(session, recording_event(session->recording, i)));
		json_add_u64(event, "samples", weight->samples);
		json_add_u64(event, "period", weight->period);
	}
	json_add(document, "overhead", bill_json(bill));
	json_print(document, stdout);
}

static int print_bill(struct recording_input *input, enum output_format format, double max_overhead)
{
	const struct sample_filter *filter = &input->options.filter;
	g_autoptr(GError) damage = NULL;
	g_autoptr(GArray) weights = read_samples(input->session, &damage);
	g_autoptr(bill_t) bill = ledger_bill(input->session->ledger);

	progress_end(&input->progress);
	if (!damage && !input_check_filters(input))
		return EXIT_FAILED;
	if (format == FORMAT_JSON) {
		print_json(input->session, weights, bill);
	} else {
		terminal_start_pager(PAGER_WRAPS);
		bill_print(stdout, bill);
	}
	if (!input->quiet && (filter->pids || filter->tids || filter->comms))
		say_warning(
			"the kernel does not time perf's work by task, so only --time and --cpu narrow the bill");
	return input_apply_gate(input, bill, max_overhead, input_conclude(input, damage));
}

static int run_bill(int argc, char **argv)
{
	g_auto(recording_input_t) input = { .options.task_activity = true, .is_for_bill = true };
	enum output_format format = FORMAT_TEXT;
	double max_overhead = NAN;
	const struct option_spec specs[] = {
		FILE_OPTIONS(&input),
		FILTER_OPTIONS(&input),
		GATE_OPTION(&max_overhead),
		OPT_FORMAT(&format),
		OPT_FLAG('q', "quiet", &input.quiet, "leave out notes"),
		OPT_COLOUR,
		OPT_IGNORED(0, "show-overhead", NULL),
		OPT_IGNORED(0, "stdio", NULL),
		OPT_END,
	};
	const struct usage usage = { "bill", "[OPTION...]", specs, .takes_words = true };
	int status;

	if (!options_parse(&usage, &argc, &argv, &status))
		return status;
	if (*argv)
		return usage_error(&usage, "bill takes only options; did you mean '-i %s'?", *argv);
	return input_open(&input, true) ? print_bill(&input, format, max_overhead) : EXIT_FAILED;
}

PERFX_COMMAND(bill, run_bill, "show what making a recording cost, and how to lower it");
