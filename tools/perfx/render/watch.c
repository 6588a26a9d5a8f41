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

static void print_table(FILE *out, struct table *table, size_t total, size_t rows)
{
	fputc('\n', out);
	table_print(table, out);
	if (total > rows)
		fprintf(out, "  and %zu more\n", total - rows);
}

static void print_profilers(FILE *out, const GArray *profilers, struct event_namer *namer,
			    size_t rows)
{
	g_autoptr(table_t) table =
		table_new("PROFILER", ">PID", ">TIME", ">OF MEASURED", "EVENTS", NULL);
	double sum = fmax(profilers_time(profilers), 1);

	for (size_t i = 0; i < MIN(profilers->len, rows); i++) {
		const struct profiler *profiler = &g_array_index(profilers, struct profiler, i);
		g_autofree char *events = describe_events(profiler, namer);

		table_row(table, profiler->comm, NULL);
		if (profiler->pid)
			table_cell(table, "%u", profiler->pid);
		else
			table_cell(table, "-");
		table_cell(table, "%s", format_duration((double)profiler->time_ns).text);
		table_cell(table, "%s", format_percent(100 * (double)profiler->time_ns / sum).text);
		table_cell(table, "%s", events);
	}
	print_table(out, table, profilers->len, rows);
}

static void print_kinds(FILE *out, const struct bill_cost *cost)
{
	g_autoptr(table_t) table = table_new("KIND", ">COUNT", ">TIME", ">SHARE", ">MEAN", NULL);
	const struct {
		const char *name;
		double ns;
	} parts[] = { { "estimated", cost->estimated_ns }, { "this watch", cost->recorder_ns } };

	for (unsigned int i = 0; i < NR_KINDS; i++) {
		const struct bill_kind *kind = &cost->kinds[i];

		if (kind->count > 0)
			table_row(table, overhead_kind_name(i),
				  format_count((uint64_t)kind->count).text,
				  format_duration(kind->time_ns).text,
				  format_percent(100 * kind->time_ns / cost->denominator_ns).text,
				  format_duration(kind->time_ns / kind->count).text, NULL);
	}
	for (size_t i = 0; i < G_N_ELEMENTS(parts); i++)
		table_row(table, parts[i].name, "", format_duration(parts[i].ns).text,
			  format_percent(100 * parts[i].ns / cost->denominator_ns).text, "", NULL);
	print_table(out, table, 0, 0);
}

static int costlier_cpu(const void *a, const void *b)
{
	double first = fmax(((const struct bill_cpu *)a)->cost.percent, 0);
	double second = fmax(((const struct bill_cpu *)b)->cost.percent, 0);

	return (first < second) - (first > second);
}

static const char *largest_kind(const struct bill_cost *cost)
{
	const char *name = "-";
	double most = 0;

	for (unsigned int i = 0; i < NR_KINDS; i++) {
		if (cost->kinds[i].time_ns > most) {
			most = cost->kinds[i].time_ns;
			name = overhead_kind_name(i);
		}
	}
	return name;
}

static void print_cpus(FILE *out, const struct bill *bill, size_t rows)
{
	g_autoptr(table_t) table = table_new(">CPU", ">TIME", ">SHARE", ">OF BUSY", "MOSTLY", NULL);
	g_autoptr(GArray) cpus = g_array_new(false, false, sizeof(struct bill_cpu));

	g_array_append_vals(cpus, bill->cpus, bill->nr_cpus);
	if (cpus->len > rows)
		g_array_sort(cpus, costlier_cpu);
	for (size_t i = 0; i < MIN(cpus->len, rows); i++) {
		const struct bill_cpu *cpu = &g_array_index(cpus, struct bill_cpu, i);

		table_row(table, format_count(cpu->cpu).text,
			  format_duration(cpu->cost.total_ns).text,
			  format_percent(cpu->cost.percent).text,
			  format_percent(cpu->cost.busy_percent).text, largest_kind(&cpu->cost),
			  NULL);
	}
	print_table(out, table, cpus->len, rows);
}

void watch_print(FILE *out, const struct watch_span *span, struct event_namer *namer, size_t rows)
{
	g_autofree char *verdict = bill_verdict(span->bill);

	fprintf(out, "%s\n", verdict);
	if (span->bill->lower_bound)
		fprintf(out, "This is a lower bound: %s\n", span->bill->missing);
	print_profilers(out, span->profilers, namer, rows);
	print_kinds(out, &span->bill->cost);
	print_cpus(out, span->bill, rows);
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
	double sum = profilers_time(span->profilers);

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
		events = json_add_array(entry, "events");
		for (size_t k = 0; k < profiler->events->len; k++)
			add_event(events,
				  &g_array_index(profiler->events, struct profiler_event, k),
				  namer);
	}
	json_add(document, "overhead", bill_json(span->bill));
	return document;
}
