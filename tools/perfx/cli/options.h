/* SPDX-License-Identifier: GPL-2.0 */
/*
 * One table gives a command its parsing and its --help:
 *
 *	const struct option_spec options[] = {
 *		OPT_STRING('i', "input", &path, "FILE", "read FILE, not perf.data"),
 *		OPT_IGNORED(0, "stdio", NULL),
 *		OPT_REFUSED(0, "tui", "stock perf opens the same file"),
 *		OPT_END,
 *	};
 *	const struct usage usage = { "report", "[OPTION...]", options };
 *	int status;
 *
 *	if (!options_parse(&usage, &argc, &argv, &status))
 *		return status;
 *
 * The letter may be 0, or the name NULL. As in perf, a unique prefix of a name
 * will do, and --no-NAME clears a flag.
 */
#ifndef PERFX_CLI_OPTIONS_H
#define PERFX_CLI_OPTIONS_H

#include <stdint.h>

#include "base/error.h"
#include "ledger/source.h"

/* @text is NULL for an option without an argument. It lives as long as argv. */
typedef bool option_parser(void *value, const char *text, GError **error);

struct option_spec {
	char letter;
	const char *name;
	/* The argument's name; "[NAME]" if it is optional; NULL if there is none. */
	const char *argument;
	/* NULL keeps the option out of --help. */
	const char *help;
	/* NULL refuses the option. @value is then what to do instead, or NULL. */
	option_parser *parse;
	const void *value;
};

struct usage {
	const char *command;
	const char *synopsis;
	const struct option_spec *options;
	/* Options end at the first other word, and a usage error exits with 125 instead of 2. */
	bool runs_workload;
	/* Without this or @runs_workload, words that are not options are refused. */
	bool takes_words;
	/* The workload's status is not passed on, so a usage error exits with 2 after all. */
	bool own_status;
	/* More of perf's options to refuse, as "-b --branch-any --weight". */
	const char *lacks;
	/*
	 * getopt_long() takes an optional value only within the option's word, but people also
	 * write it apart. If not NULL, this says whether the first of the words that follow is that
	 * value.
	 */
	bool (*is_value)(const struct option_spec *spec, char **rest);
	/* If not NULL, this is told of each option that was accepted, and of its text. */
	void (*observe)(void *observer, const struct option_spec *spec, const char *text);
	void *observer;
};

enum output_format {
	FORMAT_TEXT,
	FORMAT_JSON,
};

option_parser option_flag, option_tally, option_string, option_count, option_size, option_seconds,
	option_milliseconds, option_percent, option_cpus, option_format, option_source,
	option_colour, option_ignore;

#define OPT_CALL(letter, name, parse, value, argument, help) \
	{                                                    \
		letter, name, argument, help, parse, value   \
	}
/* Fails to compile unless @value points to a @type. */
/* NOLINTNEXTLINE(bugprone-macro-parentheses): a type cannot be in parentheses. */
#define OPT_TYPED(type, value) _Generic(value, type * : (value))

#define OPT_FLAG(l, n, v, help) OPT_CALL(l, n, option_flag, OPT_TYPED(bool, v), NULL, help)
/* Counts how often it is given, as -vv. */
#define OPT_TALLY(l, n, v, help) OPT_CALL(l, n, option_tally, OPT_TYPED(int, v), NULL, help)
#define OPT_STRING(l, n, v, a, help) \
	OPT_CALL(l, n, option_string, OPT_TYPED(const char *, v), a, help)
#define OPT_COUNT(l, n, v, a, help) OPT_CALL(l, n, option_count, OPT_TYPED(uint64_t, v), a, help)
#define OPT_SIZE(l, n, v, a, help) OPT_CALL(l, n, option_size, OPT_TYPED(uint64_t, v), a, help)
/* Both take any unit and store nanoseconds. They differ in what a bare number means. */
#define OPT_SECONDS(l, n, v, a, help) \
	OPT_CALL(l, n, option_seconds, OPT_TYPED(uint64_t, v), a, help)
#define OPT_MILLISECONDS(l, n, v, a, help) \
	OPT_CALL(l, n, option_milliseconds, OPT_TYPED(uint64_t, v), a, help)
#define OPT_PERCENT(l, n, v, a, help) OPT_CALL(l, n, option_percent, OPT_TYPED(double, v), a, help)
/* The caller frees the set. */
#define OPT_CPUS(l, n, v, a, help) OPT_CALL(l, n, option_cpus, OPT_TYPED(struct cpus *, v), a, help)
#define OPT_FORMAT(v)                                                                       \
	OPT_CALL(0, "format", option_format, OPT_TYPED(enum output_format, v), "text|json", \
		 "print for people or for programs")
#define OPT_SOURCE(v, choices)                                                                     \
	OPT_CALL(0, "overhead-source", option_source, OPT_TYPED(enum overhead_source, v), choices, \
		 "what measures the kernel's time; by default the best that works")
#define OPT_COLOUR                                                             \
	OPT_CALL(0, "stdio-color", option_colour, NULL, "[always|never|auto]", \
		 "colour the text; by default, only on a terminal")
/* An option of perf's that asks for what perfx does anyway. */
#define OPT_IGNORED(l, n, a) OPT_CALL(l, n, option_ignore, NULL, a, NULL)
#define OPT_REFUSED(l, n, instead) OPT_CALL(l, n, NULL, instead, NULL, NULL)
#define OPT_END OPT_CALL(0, NULL, NULL, NULL, NULL, NULL)

/*
 * On true, @argc and @argv hold the remaining words, NULL-terminated. On false
 * the help or an error has been printed, and the command returns @status.
 */
bool options_parse(const struct usage *usage, int *argc, char ***argv, int *status);
/* Prints an error about the command line, and returns the status to exit with. */
int usage_error(const struct usage *usage, const char *format, ...) G_GNUC_PRINTF(2, 3);

#endif
