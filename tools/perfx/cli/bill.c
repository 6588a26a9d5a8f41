// SPDX-License-Identifier: GPL-2.0
#include "render/bill.h"

#include <math.h>

#include "cli/command.h"
#include "cli/input_profile.h"
#include "render/json.h"
#include "render/message.h"
#include "render/terminal.h"

static void print_json(const struct recording_input *input, const struct input_profile *read)
{
	g_autoptr(json_object) document = input_json_document(input);
	json_object *events = json_add_array(document, "events");

	for (unsigned int i = 0; i < read->profile->nr_events; i++) {
		const struct profile_event *own = &read->profile->events[i];
		json_object *event = json_add_object(events, NULL);

		json_add_string(event, "name", own->name);
		json_add_u64(event, "samples", own->selected.samples);
		json_add_u64(event, "period", own->selected.period);
	}
	json_add(document, "overhead", bill_json(read->bill));
	json_print(document, stdout);
}

static int print_bill(struct recording_input *input, enum output_format format, double max_overhead)
{
	/* With no sort key, no symbol is looked up. */
	static const struct profile_options only_totals;
	const struct sample_filter *filter = &input->options.filter;
	g_auto(input_profile_t) read = { 0 };

	if (!input_read_profile(input, &only_totals, &read))
		return EXIT_FAILED;
	if (format == FORMAT_JSON) {
		print_json(input, &read);
	} else {
		terminal_start_pager(PAGER_WRAPS);
		bill_print(stdout, read.bill);
	}
	if (!input->quiet && (filter->pids || filter->tids || filter->comms))
		say_warning(
			"the kernel does not time perf's work by task, so only --time and --cpu narrow the bill");
	return input_apply_gate(input, read.bill, max_overhead, input_conclude(input));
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
	const struct usage usage = { "bill", "[OPTION...] [RECORDING|FOLDER...]", specs,
				     .takes_words = true };
	int status;

	if (!options_parse(&usage, &argc, &argv, &status))
		return status;
	input.words = argv;
	return input_open(&input, true) ? print_bill(&input, format, max_overhead) : EXIT_FAILED;
}

PERFX_COMMAND(bill, run_bill, "show what making a recording cost, and how to lower it");
