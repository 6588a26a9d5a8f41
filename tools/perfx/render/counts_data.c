// SPDX-License-Identifier: GPL-2.0
/* Counts for programs: perf stat's -x and -j, field for field, and perfx's own JSON. */
#include "render/counts.h"

#include <math.h>
#include <string.h>

#include "base/clock.h"
#include "base/text.h"

static const char *const place_keys[] = {
	[SPLIT_CPU] = "cpu",	   [SPLIT_CORE] = "core",     [SPLIT_DIE] = "die",
	[SPLIT_SOCKET] = "socket", [SPLIT_THREAD] = "thread",
};

/* A field that holds the separator, as cpu/event=1,umask=2/ does, is quoted as in CSV. */
G_GNUC_PRINTF(3, 4)
static void add_field(GString *line, const char *separator, const char *format, ...)
{
	g_autoptr(GString) field = g_string_new(NULL);
	g_autofree char *text = NULL;
	const char *quote;
	va_list args;

	va_start(args, format);
	text = g_strdup_vprintf(format, args);
	va_end(args);
	text_append_safe(field, text);
	quote = g_string_replace(field, "\"", "\"\"", 0) || strstr(field->str, separator) ? "\""
											  : "";
	g_string_append_printf(line, "%s%s%s%s", quote, field->str, quote, separator);
}

static void add_number(GString *line, const char *separator, double value, int decimals,
		       const char *suffix)
{
	if (isnan(value))
		g_string_append(line, separator);
	else
		add_field(line, separator, "%.*f%s", decimals, value, suffix);
}

/* perf says 100% of a counter that was never enabled. */
static double perf_running_percent(const struct count_row *row)
{
	return isnan(row->running_percent) ? 100 : row->running_percent;
}

void counts_print_separated(const struct counts_style *style, const struct count_table *counts,
			    const struct count_row *row, double at_ns)
{
	const double spread[] = { row->counts.median, row->counts.mad, row->counts.min,
				  row->counts.max };
	struct count_unit unit = count_unit_of(row->event);
	g_autoptr(GString) line = g_string_new(NULL);
	const char *separator = style->separator;

	if (isinf(at_ns))
		add_field(line, separator, "summary");
	else if (!isnan(at_ns))
		add_number(line, separator, at_ns / NS_PER_S, 9, "");
	if (counts->split)
		add_field(line, separator, "%s", row->aggr.label);
	if (count_split_is_topology(counts->split))
		add_field(line, separator, "%u", row->nr_cpus);
	if (count_absence(row))
		add_field(line, separator, "%s", count_absence(row));
	else
		add_number(line, separator, row->counts.mean * unit.factor, unit.decimals, "");
	add_field(line, separator, "%s", unit.unit);
	add_field(line, separator, "%s", row->event->name);
	if (counts->has_cgroups)
		add_field(line, separator, "%s", row->event->cgroup ? row->event->cgroup : "");
	if (counts->runs > 1)
		add_number(line, separator, count_spread_percent(&row->counts), 2, "%");
	add_number(line, separator, row->running_ns, 0, "");
	add_number(line, separator, perf_running_percent(row), 2, "");
	add_number(line, separator, row->metric, 3, "");
	add_field(line, separator, "%s", row->metric_unit ? row->metric_unit : "");
	for (size_t i = 0; counts->runs > 1 && i < G_N_ELEMENTS(spread); i++)
		add_number(line, separator, spread[i] * unit.factor, MAX(unit.decimals, i < 2), "");
	fprintf(style->out, "%.*s\n", (int)(line->len - strlen(separator)), line->str);
}

static void add_spread(json_object *object, const struct summary *summary, double factor)
{
	json_add_double(object, "median", summary->median * factor);
	json_add_double(object, "mad", summary->mad * factor);
	json_add_double(object, "min", summary->min * factor);
	json_add_double(object, "max", summary->max * factor);
}

void counts_print_json_line(const struct counts_style *style, const struct count_table *counts,
			    const struct count_row *row, double at_ns)
{
	struct count_unit unit = count_unit_of(row->event);
	g_autofree char *value = g_strdup_printf("%f", row->counts.mean * unit.factor);
	g_autoptr(json_object) line = json_object_new_object();
	const char *label = row->aggr.label;

	if (!isnan(at_ns))
		json_add_double(line, "interval", at_ns / NS_PER_S);
	if (counts->split == SPLIT_CPU && g_str_has_prefix(label, "CPU"))
		label += strlen("CPU");
	if (counts->split)
		json_add_string(line, place_keys[counts->split], label);
	if (count_split_is_topology(counts->split))
		json_add_int(line, "aggregate-number", row->nr_cpus);
	json_add_string(line, "counter-value", count_absence(row) ? count_absence(row) : value);
	json_add_string(line, "unit", unit.unit);
	json_add_string(line, "event", row->event->name);
	if (row->event->cgroup)
		json_add_string(line, "cgroup", row->event->cgroup);
	if (counts->runs > 1)
		json_add_double(line, "variance", count_spread_percent(&row->counts));
	json_add_double(line, "event-runtime", round(row->running_ns));
	json_add_double(line, "pcnt-running", perf_running_percent(row));
	json_add_double(line, "metric-value", row->metric);
	json_add_string(line, "metric-unit", row->metric_unit ? row->metric_unit : "");
	if (counts->runs > 1)
		add_spread(line, &row->counts, unit.factor);
	json_print_line(line, style->out);
}

static void add_aggr(json_object *object, const struct count_table *counts,
		     const struct count_row *row)
{
	const char *key = place_keys[counts->split];

	if (!*row->aggr.label)
		json_add_null(object, key);
	else if (counts->split == SPLIT_CPU)
		json_add_u64(object, key, row->aggr.key);
	else
		json_add_string(object, key, row->aggr.label);
	if (count_split_is_topology(counts->split))
		json_add_int(object, "nr_cpus", row->nr_cpus);
}

static void add_row(json_object *events, const struct count_table *counts,
		    const struct count_row *row)
{
	static const char *const statuses[] = { [COUNT_COUNTED] = "counted",
						[COUNT_NOT_COUNTED] = "not counted",
						[COUNT_NOT_SUPPORTED] = "not supported" };
	const struct event *event = row->event;
	json_object *object = json_add_object(events, NULL);
	double count = row->counts.mean * event->scale;
	bool opened = !event->unsupported;

	json_add_string(object, "name", event->name);
	json_add_string(object, "cgroup", event->cgroup);
	if (counts->split)
		add_aggr(object, counts, row);
	json_add_string(object, "status", statuses[row->status]);
	json_add_string(object, "reason", row->reason);
	json_add_double(object, "count",
			event->scale == 1 && counts->runs == 1 ? round(count) : count);
	json_add_string(object, "unit",
			event_is_clock(&event->attr) || event->tool ? "ns" : event->unit);
	json_add_double(object, "raw_count", row->status == COUNT_COUNTED ? row->raw : NAN);
	json_add_bool(object, "scaled", row->scaled && row->status == COUNT_COUNTED);
	json_add_double(object, "enabled_ns", opened ? round(row->enabled_ns) : NAN);
	json_add_double(object, "running_ns", opened ? round(row->running_ns) : NAN);
	json_add_double(object, "running_percent", row->running_percent);
	json_add_double(object, "metric", row->metric);
	json_add_string(object, "metric_unit", row->metric_unit);
	if (counts->runs > 1)
		json_add_summary(object, "runs", &row->counts, event->scale);
}

void counts_add_json(json_object *object, const struct count_table *counts)
{
	json_object *events = json_add_array(object, "events");

	for (unsigned int i = 0; i < counts->rows->len; i++)
		add_row(events, counts, counts->rows->pdata[i]);
	json_add_double(object, "elapsed_ns", round(counts->elapsed.mean));
	json_add_double(object, "user_ns", round(counts->user.mean));
	json_add_double(object, "system_ns", round(counts->system.mean));
	if (counts->runs > 1)
		json_add_summary(object, "elapsed_runs", &counts->elapsed, 1);
}
