// SPDX-License-Identifier: GPL-2.0
#include "render/watch.h"

#include "base/units.h"
#include "render/bill.h"
#include "render/table.h"

#include <math.h>

#define EVENTS_SHOWN 3

const char *profiler_owner_name(const struct profiler *profiler)
{
	static const char *const names[] = {
		[PERF_OVERHEAD_OWNER_USER] = "user",
		[PERF_OVERHEAD_OWNER_KERNEL] = "kernel",
		[PERF_OVERHEAD_OWNER_CLOSED] = "closed",
		[PERF_OVERHEAD_OWNER_NONE] = "unattributed",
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

static void print_profilers(FILE *out, const GArray *profilers, struct event_namer *namer,
			    unsigned int rows)
{
	double sum = fmax(profilers_time(profilers), 1), cost_ns = profilers_cost(profilers);
	bool priced = cost_ns > 0;
	g_autoptr(table_t) table = table_new("PROFILER", ">PID", ">MEASURED", ">ESTIMATED",
					     priced ? ">OF BOTH" : ">OF MEASURED", "EVENTS", NULL);

	for (size_t i = 0; i < MIN(profilers->len, rows); i++) {
		const struct profiler *profiler = &g_array_index(profilers, struct profiler, i);
		g_autofree char *events = describe_events(profiler, namer);
		double percent = priced ? percent_of_cost(profiler, cost_ns)
					: 100 * (double)profiler->time_ns / sum;

		table_row(table, profiler->comm, NULL);
		if (profiler->pid)
			table_cell(table, "%u", profiler->pid);
		else
			table_cell(table, "-");
		table_cell(table, "%s", format_duration((double)profiler->time_ns).text);
		table_cell(table, "%s", format_duration(profiler->estimated_ns).text);
		table_cell(table, "%s", format_percent(percent).text);
		table_cell(table, "%s%s", events,
			   profiler->listening_ns > 0 ? " (this watch: the cost of listening)"
						      : "");
	}
	fputc('\n', out);
	table_print(table, out);
	if (profilers->len > rows)
		fprintf(out, "  These are the costliest of %u; --format=json has all.\n",
			profilers->len);
}

void watch_print(FILE *out, const struct watch_span *span, struct event_namer *namer,
		 unsigned int rows)
{
	g_autofree char *headline = bill_headline(span->bill);
	g_auto(GStrv) caveats = bill_caveats(span->bill);

	fprintf(out, "%s\n", headline);
	for (char **caveat = caveats; *caveat; caveat++)
		fprintf(out, "  %s\n", *caveat);
	print_profilers(out, span->profilers, namer, rows);
	bill_print_parts(out, span->bill);
	bill_print_cpus(out, span->bill, rows);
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
		json_add_known(entry, "estimated_ns", !isnan(profiler->estimated_ns),
			       (uint64_t)fmax(profiler->estimated_ns, 0));
		json_add_known(entry, "listening_ns", !isnan(profiler->listening_ns),
			       (uint64_t)fmax(profiler->listening_ns, 0));
		json_add_double(entry, "percent", percent_of_cost(profiler, cost_ns));
		events = json_add_array(entry, "events");
		for (size_t k = 0; k < profiler->events->len; k++)
			add_event(events,
				  &g_array_index(profiler->events, struct profiler_event, k),
				  namer);
	}
	json_add(document, "overhead", bill_json(span->bill));
	return document;
}
