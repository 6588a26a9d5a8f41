// SPDX-License-Identifier: GPL-2.0
#include "cli/options.h"

#include <getopt.h>
#include <stdio.h>
#include <string.h>

#include "base/text.h"
#include "cli/command.h"
#include "render/message.h"
#include "render/table.h"

/* getopt_long() returns a letter, or one of these plus the option's index. */
enum {
	LONG_HELP = 0x100,
	LONG_OPTION = 0x1000,
	LONG_NEGATED = 0x2000,
};

/* A usage, in the form that getopt_long() takes. */
struct grammar {
	const struct usage *usage;
	GString *letters;
	GArray *names;
	GPtrArray *negations;
};

static bool is_end(const struct option_spec *spec)
{
	return !spec->letter && !spec->name;
}

static const struct option_spec *find_letter(const struct usage *usage, int letter)
{
	for (const struct option_spec *spec = usage->options; !is_end(spec); spec++) {
		if (spec->letter == letter)
			return spec;
	}
	return NULL;
}

static bool has_name(const struct usage *usage, const char *name)
{
	for (const struct option_spec *spec = usage->options; !is_end(spec); spec++) {
		if (!g_strcmp0(spec->name, name))
			return true;
	}
	return false;
}

static int argument_kind(const struct option_spec *spec)
{
	/* A refused option is reported as such, whether or not an argument follows it. */
	if (!spec->parse || (spec->argument && *spec->argument == '['))
		return optional_argument;
	return spec->argument ? required_argument : no_argument;
}

static void add_name(struct grammar *grammar, const char *name, int kind, int code)
{
	struct option option = { name, kind, NULL, code };

	g_array_append_val(grammar->names, option);
}

static void add_negation(struct grammar *grammar, const char *name, int index)
{
	char *opposite =
		g_str_has_prefix(name, "no-") ? g_strdup(name + 3) : g_strconcat("no-", name, NULL);

	g_ptr_array_add(grammar->negations, opposite);
	if (!has_name(grammar->usage, opposite))
		add_name(grammar, opposite, no_argument, LONG_NEGATED + index);
}

static void grammar_init(struct grammar *grammar, const struct usage *usage)
{
	grammar->usage = usage;
	grammar->letters = g_string_new(usage->runs_workload ? "+:" : ":");
	grammar->names = g_array_new(true, true, sizeof(struct option));
	grammar->negations = g_ptr_array_new_with_free_func(g_free);
	for (int index = 0; !is_end(&usage->options[index]); index++) {
		const struct option_spec *spec = &usage->options[index];
		int kind = argument_kind(spec);

		if (spec->letter)
			g_string_append_printf(grammar->letters, "%c%.*s", spec->letter, kind,
					       "::");
		if (spec->name)
			add_name(grammar, spec->name, kind, LONG_OPTION + index);
		if (spec->name && spec->parse == option_flag)
			add_negation(grammar, spec->name, index);
	}
	g_string_append_c(grammar->letters, 'h');
	add_name(grammar, "help", no_argument, LONG_HELP);
}

static void grammar_clear(struct grammar *grammar)
{
	g_string_free(grammar->letters, true);
	g_array_unref(grammar->names);
	g_ptr_array_unref(grammar->negations);
}

static char *help_spelling(const struct option_spec *spec)
{
	GString *text = g_string_new(NULL);

	if (spec->letter)
		g_string_append_printf(text, "-%c%s", spec->letter, spec->name ? ", " : "");
	if (spec->name)
		g_string_append_printf(text, "%s--%s", spec->letter ? "" : "    ", spec->name);
	if (argument_kind(spec) == optional_argument)
		g_string_append_printf(text, "[%s%s", spec->name ? "=" : "", spec->argument + 1);
	else if (spec->argument)
		g_string_append_printf(text, " %s", spec->argument);
	return g_string_free(text, false);
}

static void print_help(const struct usage *usage)
{
	g_autoptr(table_t) table = table_new("", "", NULL);

	for (const struct option_spec *spec = usage->options; !is_end(spec); spec++) {
		g_autofree char *spelling = spec->help ? help_spelling(spec) : NULL;

		if (spelling)
			table_row(table, spelling, spec->help, NULL);
	}
	table_row(table, "-h, --help", "show this", NULL);
	printf("usage: perfx %s %s\n\n", usage->command, usage->synopsis);
	table_print(table, stdout);
	printf("\nThe manual is 'man perfx-%s'.\n", usage->command);
}

int usage_error(const struct usage *usage, const char *format, ...)
{
	g_autofree char *text = NULL;
	va_list args;

	va_start(args, format);
	text = g_strdup_vprintf(format, args);
	va_end(args);
	say_error("%s", text);
	fprintf(stderr, "See 'perfx %s --help'.\n", usage->command);
	return usage->runs_workload && !usage->own_status ? EXIT_PERFX_FAILED : EXIT_USAGE;
}

static int refuse(const struct usage *usage, const char *typed, const char *instead)
{
	return usage_error(usage, "%s is an option of perf that perfx %s does not support%s%s",
			   typed, usage->command, instead ? ": " : "", instead ? instead : "");
}

static bool is_lacked(const struct usage *usage, const char *typed)
{
	g_auto(GStrv) lacked = g_strsplit(usage->lacks ? usage->lacks : "", " ", -1);

	return g_strv_contains((const char *const *)lacked, typed);
}

/* The options that begin with @typed, joined by commas. */
static GString *completions(const struct usage *usage, const char *typed)
{
	GString *names = g_string_new(NULL);

	for (const struct option_spec *spec = usage->options; !is_end(spec); spec++) {
		if (spec->name && g_str_has_prefix(typed, "--") &&
		    g_str_has_prefix(spec->name, typed + 2))
			g_string_append_printf(names, "%s--%s", names->len ? ", " : "", spec->name);
	}
	return names;
}

static int reject_unknown(const struct usage *usage, const char *typed)
{
	g_autoptr(GString) longer = completions(usage, typed);
	struct guess guess = { .typed = typed + strspn(typed, "-") };
	g_autofree char *hint = NULL;

	if (is_lacked(usage, typed))
		return refuse(usage, typed, NULL);
	if (longer->len)
		return usage_error(usage, "%s could be %s", typed, longer->str);
	for (const struct option_spec *spec = usage->options; !is_end(spec); spec++) {
		if (spec->name && spec->help)
			guess_offer(&guess, spec->name);
	}
	hint = guess_hint(&guess, "--");
	return usage_error(usage, "%s has no option %s%s", usage->command, typed, hint);
}

/* The option that getopt_long() has just looked at, without its argument. */
static char *typed_option(int code, char **argv)
{
	const char *word = argv[optind - 1];

	if (code && code < LONG_HELP)
		return g_strdup_printf("-%c", code);
	if (optarg == word)
		word = argv[optind - 2];
	return g_strndup(word, strcspn(word, "="));
}

/* Returns -1 to go on, or the status to exit with. */
static int take_option(const struct usage *usage, int code, char **argv)
{
	bool slip = code == '?' || code == ':';
	g_autofree char *typed = typed_option(slip ? optopt : code, argv);
	g_autoptr(GError) error = NULL;
	const struct option_spec *spec;

	if (code == ':')
		return usage_error(usage, "%s needs a value", typed);
	if (code == '?' && optopt >= LONG_HELP)
		return usage_error(usage, "%s takes no value", typed);
	/* One of perf's names may also be the start of one of ours. */
	if (code == '?' ||
	    (code >= LONG_HELP && !has_name(usage, typed + 2) && is_lacked(usage, typed)))
		return reject_unknown(usage, typed);
	if (code >= LONG_NEGATED) {
		*(bool *)usage->options[code - LONG_NEGATED].value = false;
		return -1;
	}
	spec = code >= LONG_OPTION ? &usage->options[code - LONG_OPTION] : find_letter(usage, code);
	if (!spec) {
		print_help(usage);
		return EXIT_DONE;
	}
	if (!spec->parse)
		return refuse(usage, typed, spec->value);
	if (!optarg && argv[optind] && usage->is_value && usage->is_value(spec, &argv[optind]))
		optarg = argv[optind++];
	if (!spec->parse((void *)spec->value, optarg, &error))
		return usage_error(usage, "%s: %s", typed, error->message);
	if (usage->observe)
		usage->observe(usage->observer, spec, optarg);
	return -1;
}

bool options_parse(const struct usage *usage, int *argc, char ***argv, int *status)
{
	struct grammar grammar;
	int verdict = -1;

	grammar_init(&grammar, usage);
	optind = 0;
	while (verdict < 0) {
		int code = getopt_long(*argc, *argv, grammar.letters->str,
				       &g_array_index(grammar.names, struct option, 0), NULL);

		if (code == -1)
			break;
		verdict = take_option(usage, code, *argv);
	}
	grammar_clear(&grammar);
	*argc -= optind;
	*argv += optind;
	if (verdict < 0 && *argc && !usage->runs_workload && !usage->takes_words)
		verdict = usage_error(usage, "%s takes only options, and '%s' is not one",
				      usage->command, **argv);
	*status = MAX(verdict, EXIT_DONE);
	return verdict < 0;
}
