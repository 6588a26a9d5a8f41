// SPDX-License-Identifier: GPL-2.0
#include <inttypes.h>

#include "base/text.h"
#include "cli/command.h"
#include "cli/input.h"
#include "render/recording.h"

static void print_event(struct session *session, const struct recorded_event *event, bool rate,
			bool verbose)
{
	g_autofree char *name = text_safe(session_event_name(session, event));
	g_autofree char *attr = attr_describe(&event->attr, ": ");

	if (verbose)
		printf("%s: %s\n", name, attr);
	else if (rate)
		printf("%s: sample_%s=%" PRIu64 "\n", name, event->attr.freq ? "freq" : "period",
		       (uint64_t)event->attr.sample_period);
	else
		puts(name);
}

static void print_group(struct session *session, const struct recorded_event *leader)
{
	unsigned int size = MAX(leader->group_size, 1);

	for (unsigned int i = 0; i < size; i++) {
		const struct recorded_event *event =
			recording_event(session->recording, leader->index + i);
		g_autofree char *name = text_safe(session_event_name(session, event));

		printf("%s%s", i ? "," : size > 1 ? "{" : "", name);
	}
	puts(size > 1 ? "}" : "");
}

static int run_evlist(int argc, char **argv)
{
	g_auto(recording_input_t) input = { .quiet = true, .takes_one = "evlist" };
	bool rate = false, verbose = false, groups = false;
	const struct option_spec specs[] = {
		FILE_OPTIONS(&input),
		OPT_FLAG('F', "freq", &rate, "show each event's frequency or period"),
		OPT_FLAG('v', "verbose", &verbose, "show all of each event's attributes"),
		OPT_FLAG('g', "group", &groups, "show groups in braces"),
		OPT_END,
	};
	const struct usage usage = { "evlist", "[OPTION...]", specs, .lacks = "--trace-fields" };
	int status;

	if (!options_parse(&usage, &argc, &argv, &status))
		return status;
	if (groups && (rate || verbose))
		return usage_error(&usage, "--group cannot be combined with --freq or --verbose");
	if (!input_open(&input, false))
		return EXIT_FAILED;
	input_read_head(&input);
	for (unsigned int i = 0; i < input.session->recording->events->len; i++) {
		const struct recorded_event *event = recording_event(input.session->recording, i);

		if (!groups)
			print_event(input.session, event, rate, verbose);
		else if (event->leader == i)
			print_group(input.session, event);
	}
	return input_conclude(&input);
}

PERFX_COMMAND(evlist, run_evlist, "list the events in a recording");
