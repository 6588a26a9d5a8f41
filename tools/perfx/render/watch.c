// SPDX-License-Identifier: GPL-2.0
#include "render/watch.h"

#include "base/text.h"
#include "base/units.h"
#include "render/bill.h"
#include "render/table.h"
#include "render/watch_advice.h"

#include <math.h>
#include <unistd.h>

#define EVENTS_SHOWN 3

const char *profiler_owner_name(const struct profiler *profiler)
{
	static const char *const names[] = {
		[PERF_OVERHEAD_OWNER_USER] = "user",
		[PERF_OVERHEAD_OWNER_KERNEL] = "kernel",
		[PERF_OVERHEAD_OWNER_CLOSED] = "closed",
		[PERF_OVERHEAD_OWNER_NONE] = "unattributed",
		[PROFILER_OWNER_BPF] = "bpf",
	};

	return names[profiler->owner];
}

static double profilers_time(const GArray *profilers)
{
	double sum = 0;

	for (size_t i = 0; i < profilers->len; i++)
		sum += (double)g_array_index(profilers, struct profiler, i).time_ns;
	return sum;
}

/* Returns all profilers' measured and estimated time, or NAN if any estimate is unknown. */
static double profilers_cost(const GArray *profilers)
{
	double sum = profilers_time(profilers);

	for (size_t i = 0; i < profilers->len; i++)
		sum += g_array_index(profilers, struct profiler, i).estimated_ns;
	return sum;
}

static double percent_of_cost(const struct profiler *profiler, double cost_ns)
{
	return 100 * ((double)profiler->time_ns + profiler->estimated_ns) / cost_ns;
}

static char *describe_events(const struct profiler *profiler, struct event_namer *namer)
{
	GString *text = g_string_new(NULL);

	for (size_t i = 0; i < MIN(profiler->events->len, EVENTS_SHOWN); i++) {
		const struct perf_overhead_account *event =
			&g_array_index(profiler->events, struct profiler_event, i).sample;
		g_autofree char *name = event_namer_name(namer, event->type, event->config);

		g_string_append_printf(text, "%s%s", i ? ", " : "",
				       event->flags & PERF_OVERHEAD_ACCOUNT_LISTENER &&
						       g_str_equal(name, "dummy")
					       ? "listener"
					       : name);
		if (event->rate && !g_str_equal(name, "dummy"))
			g_string_append_printf(text,
					       event->flags & PERF_OVERHEAD_ACCOUNT_FREQ
						       ? " at %s Hz"
						       : " every %s",
					       format_count(event->rate).text);
	}
	if (profiler->events->len > EVENTS_SHOWN)
		g_string_append_printf(text, " and %u more", profiler->events->len - EVENTS_SHOWN);
	return g_string_free(text, false);
}

static void describe_programs(GString *text, const struct profiler *profiler)
{
	for (size_t i = 0; i < MIN(profiler->programs->len, EVENTS_SHOWN); i++)
		g_string_append_printf(
			text, "%s%s%s", text->len ? ", " : "", i ? "" : "BPF ",
			g_array_index(profiler->programs, struct profiler_program, i).name);
	if (profiler->programs->len > EVENTS_SHOWN)
		g_string_append_printf(text, " and %u more",
				       profiler->programs->len - EVENTS_SHOWN);
}

static double machine_percent(const struct watch_span *span, double ns)
{
	return 100 * ns / span->bill->cost.denominator_ns;
}

static bool has_other_job(const struct profiler *profiler)
{
	return !isnan(profiler->process_ns) && !profiler->process_is_profiler;
}

/* The three columns of time do not overlap, so that they add up to the total. */
static void add_profiler_row(struct table *table, const struct watch_span *span,
			     const struct profiler *profiler, struct event_namer *namer)
{
	g_autofree char *events = describe_events(profiler, namer);
	g_autoptr(GString) what = g_string_new(events);
	double perf_ns = (double)profiler->time_ns + fmax(profiler->estimated_ns, 0);

	describe_programs(what, profiler);
	table_row(table, profiler->comm, NULL);
	if (profiler->pid)
		table_cell(table, "%u", profiler->pid);
	else
		table_cell(table, "-");
	table_cell(table, "%s", format_duration(fmax(perf_ns - profiler->bpf_in_time_ns, 0)).text);
	table_cell(table, "%s", format_duration(profiler->bpf_ns).text);
	table_cell(table, has_other_job(profiler) ? "(%s)" : "%s",
		   profiler->pid ? format_duration(profiler->process_ns).text : "-");
	table_cell(table, "%s", format_duration(profiler_total_ns(profiler)).text);
	table_cell(table, "%s",
		   format_percent(machine_percent(span, profiler_total_ns(profiler))).text);
	table_cell(table, "%s",
		   profiler_is_this_watch(profiler) ? "this watch: the cost of measuring"
						    : what->str);
}

static void print_profilers(FILE *out, const struct watch_span *span, struct event_namer *namer,
			    unsigned int rows)
{
	g_autoptr(table_t) table = table_new("PROFILER", ">PID", ">KERNEL", ">BPF", ">PROCESS",
					     ">TOTAL", ">OF MACHINE", "EVENTS", NULL);
	const GArray *profilers = span->profilers;
	bool any_other_job = false;

	for (size_t i = 0; i < MIN(profilers->len, rows); i++) {
		add_profiler_row(table, span, &g_array_index(profilers, struct profiler, i), namer);
		any_other_job |= has_other_job(&g_array_index(profilers, struct profiler, i));
	}
	table_print(table, out);
	fputs("  KERNEL is perf's work for the profiler, BPF its programs, PROCESS its own CPU time.\n",
	      out);
	if (any_other_job)
		fputs("  A time in parentheses is not in the total: profiling is not that process's main job.\n",
		      out);
	if (profilers->len > rows)
		fprintf(out, "  These are the costliest of %u; --format=json has all.\n",
			profilers->len);
}

static void print_heading(FILE *out, const struct watch_span *span)
{
	double total_ns = watch_span_total_ns(span);

	fprintf(out, "Profilers took %s of the CPUs' time (%s of %s online)\n",
		bill_qualify(span->bill, format_percent(machine_percent(span, total_ns))).text,
		format_duration(total_ns).text,
		format_duration(span->bill->cost.denominator_ns).text);
	if (span->lacks_bpf_times)
		fputs("  BPF programs are not included: timing them needs root or CAP_SYS_ADMIN.\n",
		      out);
	fputc('\n', out);
}

void watch_print(FILE *out, const struct watch_span *span, struct event_namer *namer,
		 unsigned int rows)
{
	g_autofree char *advice = watch_advise(span, namer).text;
	g_autofree char *safe_advice = advice ? text_safe(advice) : NULL;
	g_auto(GStrv) caveats = bill_caveats(span->bill);

	print_heading(out, span);
	print_profilers(out, span, namer, rows);
	fprintf(out, "\nPerf's work in the kernel, with this watch, took %s of the CPUs' time\n",
		format_percent(span->bill->cost.percent).text);
	for (char **caveat = caveats; *caveat; caveat++)
		fprintf(out, "  %s\n", *caveat);
	bill_print_parts(out, span->bill);
	bill_print_cpus(out, span->bill, rows);
	if (advice)
		fprintf(out, "\n%s\n", safe_advice);
}

static void add_ns(json_object *parent, const char *key, double ns)
{
	json_add_known(parent, key, !isnan(ns), (uint64_t)round(fmax(ns, 0)));
}

static void add_whole_cost(json_object *entry, const struct watch_span *span,
			   const struct profiler *profiler)
{
	json_object *programs;

	add_ns(entry, "bpf_ns", profiler->bpf_ns);
	add_ns(entry, "bpf_in_time_ns", profiler->bpf_in_time_ns);
	add_ns(entry, "process_ns", profiler->process_ns);
	json_add_bool(entry, "process_is_profiler", profiler->process_is_profiler);
	add_ns(entry, "total_ns", profiler_total_ns(profiler));
	json_add_double(entry, "percent_of_machine",
			machine_percent(span, profiler_total_ns(profiler)));
	programs = json_add_array(entry, "programs");
	for (size_t i = 0; i < profiler->programs->len; i++) {
		const struct profiler_program *program =
			&g_array_index(profiler->programs, struct profiler_program, i);
		json_object *item = json_add_object(programs, NULL);

		json_add_u64(item, "id", program->id);
		json_add_string(item, "name", program->name);
		json_add_u64(item, "runs", program->runs);
		add_ns(item, "time_ns", program->time_ns);
	}
}

static void add_advice(json_object *document, const struct watch_span *span,
		       struct event_namer *namer)
{
	struct watch_advice advice = watch_advise(span, namer);
	json_object *list = json_add_array(document, "advice"), *item;

	if (!advice.profiler)
		return;
	item = json_add_object(list, NULL);
	json_add_known(item, "pid", advice.profiler->pid, advice.profiler->pid);
	json_add_string(item, "comm", advice.profiler->comm);
	json_add_string(item, "topic", advice.topic);
	json_add_string(item, "text", advice.text);
	g_free(advice.text);
}

static void add_event(json_object *list, const struct profiler_event *event,
		      struct event_namer *namer)
{
	const struct perf_overhead_account *sample = &event->sample;
	g_autofree char *name = event_namer_name(namer, sample->type, sample->config);
	bool frequency = sample->flags & PERF_OVERHEAD_ACCOUNT_FREQ;
	json_object *entry = json_add_object(list, NULL);

	json_add_string(entry, "name", name);
	json_add_known(entry, "frequency_hz", frequency, sample->rate);
	json_add_known(entry, "period", !frequency && sample->rate, sample->rate);
	json_add_bool(entry, "listener", sample->flags & PERF_OVERHEAD_ACCOUNT_LISTENER);
	json_add_u64(entry, "count", event->count);
	json_add_u64(entry, "time_ns", event->time_ns);
}

json_object *watch_json(const struct watch_span *span, struct event_namer *namer, bool complete)
{
	json_object *document = json_document(), *list;
	double sum = profilers_time(span->profilers), cost_ns = profilers_cost(span->profilers);

	json_add_bool(document, "complete", complete);
	json_add_u64(document, "duration_ns", (uint64_t)fmax(span->bill->elapsed_ns, 0));
	add_ns(document, "total_ns", watch_span_total_ns(span));
	json_add_double(document, "percent_of_machine",
			machine_percent(span, watch_span_total_ns(span)));
	list = json_add_array(document, "profilers");
	for (size_t i = 0; i < span->profilers->len; i++) {
		const struct profiler *profiler =
			&g_array_index(span->profilers, struct profiler, i);
		json_object *entry = json_add_object(list, NULL), *events;

		json_add_known(entry, "pid", profiler->pid, profiler->pid);
		json_add_string(entry, "comm", profiler->comm);
		json_add_string(entry, "owner", profiler_owner_name(profiler));
		json_add_u64(entry, "time_ns", profiler->time_ns);
		json_add_double(entry, "percent_of_measured",
				100 * (double)profiler->time_ns / sum);
		add_ns(entry, "estimated_ns", profiler->estimated_ns);
		add_ns(entry, "listening_ns", profiler->listening_ns);
		json_add_double(entry, "percent", percent_of_cost(profiler, cost_ns));
		add_whole_cost(entry, span, profiler);
		events = json_add_array(entry, "events");
		for (size_t k = 0; k < profiler->events->len; k++)
			add_event(events,
				  &g_array_index(profiler->events, struct profiler_event, k),
				  namer);
	}
	add_advice(document, span, namer);
	json_add(document, "overhead", bill_json(span->bill));
	return document;
}
