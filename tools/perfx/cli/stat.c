// SPDX-License-Identifier: GPL-2.0
#include "cli/stat.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/sysfs.h"
#include "cli/command.h"
#include "events/parse.h"
#include "events/topdown.h"

#define RUNS_MAX 1000000

/* The flags that must be resolved into struct stat_options before a run. */
struct stat_flags {
	bool splits[SPLIT_THREAD + 1];
	bool json_lines, null_run, all_user, all_kernel;
	enum output_format format;
	int detail;
};

static bool resolve_layout(struct stat_options *options, const struct stat_flags *flags,
			   GError **error)
{
	struct counts_style *style = &options->style;

	if ((style->separator != NULL) + flags->json_lines + (flags->format == FORMAT_JSON) > 1)
		return fail(error, EINVAL, "choose one of -x, -j and --format=json");
	if (style->separator && !*style->separator)
		return fail(error, EINVAL, "-x needs a separator, as in -x,");
	if (!g_strcmp0(style->separator, "\\t"))
		style->separator = "\t";
	if (style->separator)
		style->layout = LAYOUT_SEPARATED;
	if (flags->json_lines)
		style->layout = LAYOUT_JSON_LINES;
	if (flags->format == FORMAT_JSON)
		style->layout = LAYOUT_DOCUMENT;
	if (options->log_fd > INT_MAX || (options->path && options->log_fd != STDERR_FILENO))
		return fail(error, EINVAL, "--log-fd takes a descriptor, and cannot go with -o");
	return true;
}

static bool resolve_split(struct stat_options *options, const struct stat_flags *flags,
			  GError **error)
{
	const struct target *target = &options->selection.target;

	for (enum count_split split = SPLIT_CPU; split <= SPLIT_THREAD; split++) {
		if (flags->splits[split] && options->split)
			return fail(error, EINVAL, "choose one of -A and the --per-* options");
		if (flags->splits[split])
			options->split = split;
	}
	if (options->split == SPLIT_THREAD)
		return target_is_attached(target) ||
		       fail(error, EINVAL, "--per-thread needs -p or -t");
	return !options->split || target_is_cpus(target) ||
	       fail(error, EINVAL, "-A, --per-core, --per-die and --per-socket need -a or -C");
}

static bool check_schedule(const struct stat_options *options, GError **error)
{
	if (options->runs > RUNS_MAX)
		return fail(error, ERANGE, "-r takes at most %d runs", RUNS_MAX);
	if (options->runs != 1 && !*options->command && !options->selection.target.duration_ns)
		return fail(error, EINVAL, "-r needs a command or --duration, to end each run");
	if (options->style.lists_runs &&
	    (options->runs == 1 || options->style.layout != LAYOUT_TEXT))
		return fail(error, EINVAL, "--table needs -r, and is only for text");
	if (options->runs != 1 && options->interval_ns)
		return fail(error, EINVAL, "choose one of -r and -I");
	if (options->interval_ns && options->interval_ns < NS_PER_MS)
		return fail(error, ERANGE, "-I must be at least 1 ms");
	if (options->max_intervals && !options->interval_ns)
		return fail(error, EINVAL, "--interval-count needs -I");
	return true;
}

/* What -d, -dd and -ddd add. Each begins with a comma. */
static char *detail_events(int detail)
{
	return g_strconcat(
		detail > 0 ? ",L1-dcache-loads,L1-dcache-load-misses,LLC-loads,LLC-load-misses"
			   : "",
		detail > 1
			? ",L1-icache-loads,L1-icache-load-misses,dTLB-loads,dTLB-load-misses,iTLB-loads,iTLB-load-misses"
			: "",
		detail > 2 ? ",L1-dcache-prefetches,L1-dcache-prefetch-misses" : "", NULL);
}

/* As in perf, stalls are counted by default only where the PMU lists them. */
static char *default_events(const struct stat_options *options, const char *detail)
{
	const struct target *target = &options->selection.target;
	bool cpus = target_is_cpus(target) || (!*options->command && !target_is_attached(target));
	GString *list = g_string_new(cpus ? "cpu-clock" : "task-clock");

	g_string_append(list, ",context-switches,cpu-migrations,page-faults,cycles");
	for (int i = 0; i < 2; i++) {
		const char *name = i ? "stalled-cycles-backend" : "stalled-cycles-frontend";
		g_autofree char *terms =
			sysfs_text("/sys/bus/event_source/devices/cpu/events/%s", name);

		if (terms)
			g_string_append_printf(list, ",%s", name);
	}
	g_string_append_printf(list, ",instructions,branches,branch-misses%s", detail);
	return g_string_free(list, false);
}

static void prepare_event(struct event *event, const struct stat_flags *flags)
{
	event->attr.read_format = COUNTER_READ_FORMAT;
	if ((flags->all_user || flags->all_kernel) && !event->stays_enabled) {
		event->attr.exclude_kernel = flags->all_user;
		event->attr.exclude_user = flags->all_kernel;
		event->levels_given = true;
	}
}

static bool resolve_events(struct stat_options *options, const struct stat_flags *flags,
			   GError **error)
{
	struct selection *selection = &options->selection;
	g_autofree char *detail = detail_events(flags->detail);
	g_autofree char *defaults = default_events(options, detail);

	options->show_overhead |= options->source != OVERHEAD_ANY;
	if (flags->all_user && flags->all_kernel)
		return fail(error, EINVAL, "choose one of --all-user and --all-kernel");
	if (flags->null_run && (selection->events || flags->detail || options->show_overhead))
		return fail(error, EINVAL,
			    "-n opens no events, so not with -e, -d or --show-overhead");
	if (flags->null_run)
		selection->events = events_new();
	if (selection->events && *detail &&
	    !events_parse(selection->events, detail + 1, NULL, error))
		return false;
	if (!selection_resolve(selection, defaults, options->command, error))
		return false;
	if (selection->target.control && options->show_overhead)
		events_add_enabled_dummies(selection->events);
	for (unsigned int i = 0; i < selection->events->len; i++)
		prepare_event(selection->events->pdata[i], flags);
	topdown_regroup(selection->events);
	return true;
}

static const char lacks[] =
	"-b --bpf-prog --bpf-counters --bpf-attr-map -g --group -M --metrics -S --sync -T "
	"--transaction --cputype --pmu-filter --hybrid-merge --interval-clear --iostat "
	"--metric-no-group --metric-no-merge --metric-no-threshold --metric-only --no-csv-summary "
	"--per-node --per-cache --per-cluster --percore-show-thread --smi-cost "
	"--td-level --topdown --pfm-events";

static int parse_and_run(struct stat_options *o, int argc, char **argv)
{
	struct stat_flags flags = { 0 };
	const struct option_spec table[] = {
		EVENT_OPTIONS(&o->selection),
		OPT_TALLY('d', "detailed", &flags.detail, "add cache events; up to -ddd"),
		OPT_FLAG('n', "null", &flags.null_run, "open no events, and only take the time"),
		OPT_FLAG(0, "all-user", &flags.all_user, "count in user space only"),
		OPT_FLAG(0, "all-kernel", &flags.all_kernel, "count in the kernel only"),
		OPT_FLAG(0, "show-overhead", &o->show_overhead, "say what the counting cost"),
		OPT_SOURCE(&o->source, "series|bpf|none"),
		TARGET_OPTIONS(&o->selection),
		CONTROL_OPTION(&o->selection),
		OPT_MILLISECONDS(0, "timeout", &o->selection.target.duration_ns, "MS",
				 "the same as --duration"),
		OPT_COUNT('r', "repeat", &o->runs, "N", "run N times; 0 repeats until Ctrl-C"),
		OPT_FLAG(0, "table", &o->style.lists_runs, "list the time of each of those runs"),
		OPT_STRING(0, "pre", &o->before, "COMMAND",
			   "run this shell command before each run"),
		OPT_STRING(0, "post", &o->after, "COMMAND", "and this one after it"),
		OPT_MILLISECONDS('I', "interval-print", &o->interval_ns, "MS",
				 "print the counts of each interval"),
		OPT_COUNT(0, "interval-count", &o->max_intervals, "N", "stop after N intervals"),
		OPT_FLAG(0, "summary", &o->summary, "print totals after the intervals"),
		OPT_FLAG('A', "no-aggr", &flags.splits[SPLIT_CPU], "a row for each CPU"),
		OPT_FLAG(0, "per-core", &flags.splits[SPLIT_CORE], "a row for each core"),
		OPT_FLAG(0, "per-die", &flags.splits[SPLIT_DIE], "a row for each die"),
		OPT_FLAG(0, "per-socket", &flags.splits[SPLIT_SOCKET], "a row for each socket"),
		OPT_FLAG(0, "per-thread", &flags.splits[SPLIT_THREAD], "a row for each thread"),
		OPT_FLAG(0, "no-merge", &o->no_merge, "a row for each box of an uncore PMU"),
		OPT_FLAG(0, "scale", &o->scale, "scale multiplexed counts; --no-scale does not"),
		OPT_FLAG('B', "big-num", &o->style.big_numbers,
			 "group digits; --no-big-num does not"),
		OPT_STRING('x', "field-separator", &o->style.separator, "SEP",
			   "print fields separated by SEP"),
		OPT_FLAG('j', "json-output", &flags.json_lines, "print perf's JSON, a row a line"),
		OPT_FORMAT(&flags.format),
		OPT_STRING('o', "output", &o->path, "FILE", "print to FILE, not to stderr"),
		OPT_FLAG(0, "append", &o->append, "add to that file"),
		OPT_COUNT(0, "log-fd", &o->log_fd, "FD", "print to this descriptor"),
		OPT_FLAG('q', "quiet", &o->quiet, "print nothing but errors"),
		OPT_IGNORED('v', "verbose", NULL),
		OPT_REFUSED(0, "for-each-cgroup", "repeat the events, and give -G a name for each"),
		OPT_END,
	};
	const struct usage usage = { "stat", "[OPTION...] [-- COMMAND [ARGUMENT...]]", table,
				     .runs_workload = true, .lacks = lacks };
	g_autoptr(GError) error = NULL;
	int status;

	if (!options_parse(&usage, &argc, &argv, &status))
		return status;
	o->command = argv;
	if (argc && (!strcmp(*argv, "record") || !strcmp(*argv, "report")))
		return usage_error(
			&usage,
			"perfx has no 'stat %s'; keep counts with -x or --format=json, and -o",
			*argv);
	if (!resolve_layout(o, &flags, &error) || !resolve_events(o, &flags, &error) ||
	    !resolve_split(o, &flags, &error) || !check_schedule(o, &error))
		return usage_error(&usage, "%s", error->message);
	return stat_run(o);
}

static int stat_command(int argc, char **argv)
{
	struct stat_options options = {
		.scale = true,
		.runs = 1,
		.style.big_numbers = true,
		.log_fd = STDERR_FILENO,
	};
	int status = parse_and_run(&options, argc, argv);

	selection_clear(&options.selection);
	return status;
}

PERFX_COMMAND(stat, stat_command, "count events, and what counting them costs");
