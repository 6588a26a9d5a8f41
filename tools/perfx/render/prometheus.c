// SPDX-License-Identifier: GPL-2.0
#include "render/prometheus.h"

#include "base/clock.h"
#include "base/text.h"
#include "render/watch.h"

#include <math.h>

/* How long a command must have been gone before another takes its series. */
#define COMMAND_KEPT_NS (3600 * NS_PER_S)
#define OWNERS (PROFILER_OWNER_BPF + 1)

/* Perf's measured time, and then the parts of a profiler's total, which do not overlap. */
enum part {
	COST_MEASURED,
	COST_KERNEL,
	COST_BPF,
	COST_PROCESS,
	NR_COSTS
};

struct command_series {
	char *label; /* NULL while unused */
	double ns[NR_COSTS];
	double seen_at_ns;
};

struct metrics {
	GString *text;
	double elapsed_ns;
	double online_ns, estimated_ns, listening_ns, own_ns;
	double kind_ns[NR_KINDS], kind_count[NR_KINDS];
	GArray *cpu_ns; /* double, by CPU number */
	struct command_series commands[METRICS_COMMANDS_MAX];
	double owner_ns[OWNERS][NR_COSTS]; /* for users: the commands without a series */
};

struct metrics *metrics_new(void)
{
	struct metrics *metrics = g_new0(struct metrics, 1);

	metrics->text = g_string_new(NULL);
	metrics->cpu_ns = g_array_new(false, true, sizeof(double));
	return metrics;
}

void metrics_free(struct metrics *metrics)
{
	for (size_t i = 0; i < METRICS_COMMANDS_MAX; i++)
		g_free(metrics->commands[i].label);
	g_array_unref(metrics->cpu_ns);
	g_string_free(metrics->text, true);
	g_free(metrics);
}

/* Returns @name as UTF-8 without control characters, escaped as a label's value. */
static char *label_value(const char *name)
{
	g_autofree char *safe = text_safe(name);
	GString *label = g_string_new(safe);

	g_string_replace(label, "\\", "\\\\", 0);
	g_string_replace(label, "\"", "\\\"", 0);
	return g_string_free(label, false);
}

static struct command_series *find_series(struct metrics *metrics, const struct profiler *profiler)
{
	g_autofree char *label = label_value(profiler->comm);
	struct command_series *vacant = NULL;

	for (size_t i = 0; i < METRICS_COMMANDS_MAX; i++) {
		struct command_series *series = &metrics->commands[i];

		if (!g_strcmp0(series->label, label))
			return series;
		if (!series->label
			    ? !vacant || vacant->label
			    : !vacant && metrics->elapsed_ns - series->seen_at_ns > COMMAND_KEPT_NS)
			vacant = series;
	}
	if (!vacant || !(profiler_total_ns(profiler) > 0))
		return NULL;
	g_free(vacant->label);
	*vacant = (struct command_series){ .label = g_steal_pointer(&label) };
	return vacant;
}

static void add_parts(double *ns, const struct profiler *profiler)
{
	double total_ns = profiler_total_ns(profiler),
	       process_ns = profiler_billed_process_ns(profiler);
	double bpf_ns = fmin(fmax(profiler->bpf_ns, 0), total_ns - process_ns);

	ns[COST_MEASURED] += (double)profiler->time_ns;
	ns[COST_KERNEL] += fmax(total_ns - process_ns - bpf_ns, 0);
	ns[COST_BPF] += bpf_ns;
	ns[COST_PROCESS] += process_ns;
}

static void add_profilers(struct metrics *metrics, const GArray *profilers)
{
	for (size_t i = 0; i < profilers->len; i++) {
		const struct profiler *profiler = &g_array_index(profilers, struct profiler, i);
		struct command_series *series = profiler->owner == PERF_OVERHEAD_OWNER_USER
							? find_series(metrics, profiler)
							: NULL;

		if (series)
			series->seen_at_ns = metrics->elapsed_ns;
		add_parts(series ? series->ns : metrics->owner_ns[profiler->owner], profiler);
	}
}

/* fmax() takes an unknown step as none, so that one bad reading does not end a counter. */
static void add_bill(struct metrics *metrics, const struct bill *bill)
{
	metrics->elapsed_ns += fmax(bill->elapsed_ns, 0);
	metrics->online_ns += fmax(bill->cost.denominator_ns, 0);
	metrics->estimated_ns += fmax(bill->cost.estimated_ns, 0);
	metrics->listening_ns += fmax(bill->cost.listening_ns, 0);
	metrics->own_ns += fmax(bill->cost.recorder_ns, 0);
	for (size_t i = 0; i < NR_KINDS; i++) {
		metrics->kind_ns[i] += fmax(bill->cost.kinds[i].time_ns, 0);
		metrics->kind_count[i] += fmax(bill->cost.kinds[i].count, 0);
	}
	for (size_t i = 0; i < bill->nr_cpus; i++) {
		const struct bill_cpu *cpu = &bill->cpus[i];

		g_array_set_size(metrics->cpu_ns, MAX(metrics->cpu_ns->len, cpu->cpu + 1U));
		g_array_index(metrics->cpu_ns, double, cpu->cpu) += fmax(cpu->cost.total_ns, 0);
	}
}

/* Starts a metric family with its HELP and TYPE lines, and returns @name. */
static const char *family(GString *text, const char *name, const char *help)
{
	g_string_append_printf(text, "# HELP %s %s\n# TYPE %s %s\n", name, help, name,
			       g_str_has_suffix(name, "_total") ? "counter" : "gauge");
	return name;
}

/* What is unknown is left out, so that nobody takes it for zero. */
static void single(GString *text, const char *name, const char *help, double value)
{
	if (isfinite(value))
		g_string_append_printf(text, "%s %.15g\n", family(text, name, help), value);
}

static void print_kinds(GString *text, const char *name, const struct bill *bill,
			const double *values, double unit)
{
	for (unsigned int i = 0; i < NR_KINDS; i++) {
		if (!isnan(bill->cost.kinds[i].time_ns) || values[i] > 0)
			g_string_append_printf(text, "%s{kind=\"%s\"} %.15g\n", name,
					       overhead_kind_name(i), values[i] / unit);
	}
}

/* @more_labels is "", or starts with a comma. */
static void print_part(const struct metrics *metrics, const char *name, enum part part,
		       const char *more_labels)
{
	for (size_t i = 0; i < METRICS_COMMANDS_MAX && metrics->commands[i].label; i++)
		g_string_append_printf(metrics->text, "%s{owner=\"user\",comm=\"%s\"%s} %.15g\n",
				       name, metrics->commands[i].label, more_labels,
				       metrics->commands[i].ns[part] / NS_PER_S);
	for (unsigned int owner = 0; owner < (part == COST_MEASURED ? PROFILER_OWNER_BPF : OWNERS);
	     owner++)
		g_string_append_printf(
			metrics->text, "%s{owner=\"%s\"%s} %.15g\n", name,
			owner == PERF_OVERHEAD_OWNER_USER
				? "other"
				: profiler_owner_name(&(struct profiler){ .owner = owner }),
			more_labels, metrics->owner_ns[owner][part] / NS_PER_S);
}

static void print_profilers(const struct metrics *metrics, const struct watch_span *span)
{
	const char *name = family(metrics->text, "perfx_overhead_profiler_seconds_total",
				  "Measured time, by the command that opened the events.");

	print_part(metrics, name, COST_MEASURED, "");
	name = family(
		metrics->text, "perfx_profiler_cost_seconds_total",
		"A profiler's whole cost: perf's work, its BPF programs and its own process.");
	print_part(metrics, name, COST_KERNEL, ",part=\"kernel\"");
	if (!span->lacks_bpf_times)
		print_part(metrics, name, COST_BPF, ",part=\"bpf\"");
	print_part(metrics, name, COST_PROCESS, ",part=\"process\"");
}

static void print_cpus(const struct metrics *metrics, const struct bill *bill)
{
	const char *name = family(metrics->text, "perfx_overhead_cpu_seconds_total",
				  "The whole known cost, by the CPU that paid it.");

	for (size_t i = 0; i < bill->nr_cpus; i++)
		g_string_append_printf(
			metrics->text, "%s{cpu=\"%d\"} %.15g\n", name, bill->cpus[i].cpu,
			g_array_index(metrics->cpu_ns, double, bill->cpus[i].cpu) / NS_PER_S);
}

const GString *metrics_update(struct metrics *metrics, const struct watch_span *span)
{
	const struct bill *bill = span->bill;
	GString *text = g_string_truncate(metrics->text, 0);

	add_bill(metrics, bill);
	add_profilers(metrics, span->profilers);

	g_string_append_printf(
		text, "%s{source=\"%s\"} 1\n",
		family(text, "perfx_overhead_source_info", "What measures the kernel's time."),
		overhead_source_name(bill->source));
	single(text, "perfx_overhead_calibrated",
	       "1 if 'perfx calibrate' has run on this kernel; if 0, costs are lower bounds.",
	       bill->calibrated);
	print_kinds(text,
		    family(text, "perfx_overhead_measured_seconds_total",
			   "Time that the kernel spent in perf, by kind of work."),
		    bill, metrics->kind_ns, NS_PER_S);
	print_kinds(text,
		    family(text, "perfx_overhead_operations_total", "Operations, by kind of work."),
		    bill, metrics->kind_count, 1);
	single(text, "perfx_overhead_estimated_seconds_total",
	       "Time that no hook sees, such as interrupt entry, from the calibration.",
	       bill->calibrated ? metrics->estimated_ns / NS_PER_S : NAN);
	single(text, "perfx_overhead_listening_seconds_total",
	       "The part of the measured and estimated time that listening itself cost.",
	       isnan(bill->cost.listening_ns) ? NAN : metrics->listening_ns / NS_PER_S);
	single(text, "perfx_overhead_online_seconds_total",
	       "Time that CPUs were online, summed over them.", metrics->online_ns / NS_PER_S);
	print_cpus(metrics, bill);
	print_profilers(metrics, span);
	single(text, "perfx_watch_cpu_seconds_total", "CPU time of perfx watch itself.",
	       metrics->own_ns / NS_PER_S);
	single(text, "perfx_watch_last_update_timestamp_seconds", "When this file was written.",
	       (double)clock_ns(CLOCK_REALTIME) / NS_PER_S);
	return text;
}
