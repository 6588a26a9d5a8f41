// SPDX-License-Identifier: GPL-2.0
/* The text layout keeps perf stat's columns and words, which people and scripts both know. */
#include "render/counts.h"

#include <math.h>
#include <string.h>

#include "base/clock.h"
#include "base/text.h"
#include "base/units.h"
#include "render/table.h"

#define COUNT_WIDTH 18
#define NAME_WIDTH 32
#define METRIC_WIDTH 36
#define MAX_BAR 40

struct count_unit count_unit_of(const struct event *event)
{
	if (event_is_clock(&event->attr))
		return (struct count_unit){ 1.0 / NS_PER_MS, 2, "msec" };
	if (event->tool)
		return (struct count_unit){ 1, 0, "ns" };
	return (struct count_unit){ event->scale, event->scale == floor(event->scale) ? 0 : 2,
				    event->unit ? event->unit : "" };
}

const char *count_absence(const struct count_row *row)
{
	if (row->status == COUNT_COUNTED)
		return NULL;
	return row->status == COUNT_NOT_COUNTED ? "<not counted>" : "<not supported>";
}

double count_spread_percent(const struct summary *summary)
{
	return summary->mean_error == 0 ? 0 : 100 * summary->mean_error / summary->mean;
}

bool count_split_is_topology(enum count_split split)
{
	return split == SPLIT_CORE || split == SPLIT_DIE || split == SPLIT_SOCKET;
}

static struct figure number(const struct counts_style *style, double value, int decimals)
{
	struct figure figure;

	if (style->big_numbers)
		return format_decimal(value, decimals);
	g_snprintf(figure.text, sizeof(figure.text), "%.*f", decimals, value);
	return figure;
}

static int aggr_width(enum count_split split)
{
	return split == SPLIT_THREAD ? 24 : count_split_is_topology(split) ? 12 : split ? 8 : 0;
}

static void append_padded(GString *line, const char *text, int width)
{
	size_t start = line->len;

	text_append_safe(line, text);
	while (line->len < start + (size_t)width)
		g_string_append_c(line, ' ');
}

static void append_metric(GString *line, const struct count_row *row)
{
	g_autofree char *text = NULL;

	if (row->metric_unit && row->metric_is_percent)
		text = g_strdup_printf(" # %7.2f%% %s", row->metric, row->metric_unit);
	else if (row->metric_unit)
		text = g_strdup_printf(" # %8.3f %s", row->metric, row->metric_unit);
	append_padded(line, text ? text : "", METRIC_WIDTH);
}

/* Never "100.00%" for a counter that missed some of the time. */
static void append_share(GString *line, const struct count_row *row)
{
	if (row->running_percent < 100)
		g_string_append_printf(line, "  (%.2f%%%s)", MIN(row->running_percent, 99.99),
				       row->scaled || count_absence(row) ? "" : ", not scaled");
}

static void print_text_row(const struct counts_style *style, const struct count_table *counts,
			   const struct count_row *row, double at_ns)
{
	struct count_unit unit = count_unit_of(row->event);
	struct figure count = number(style, row->counts.mean * unit.factor, unit.decimals);
	g_autoptr(GString) line = g_string_new(NULL);
	g_autofree char *name = g_strjoin(" ", row->event->name, row->event->cgroup, NULL);

	if (!isnan(at_ns))
		g_string_append_printf(line, "%16.9f ", at_ns / NS_PER_S);
	append_padded(line, row->aggr.label, aggr_width(counts->split));
	if (count_split_is_topology(counts->split))
		g_string_append_printf(line, " %4u", row->nr_cpus);
	g_string_append_printf(line, "%*s ", COUNT_WIDTH,
			       count_absence(row) ? count_absence(row) : count.text);
	append_padded(line, unit.unit, 4);
	g_string_append_c(line, ' ');
	append_padded(line, name, NAME_WIDTH);
	append_metric(line, row);
	if (row->counts.count > 1)
		g_string_append_printf(line, "  ( +-%6.2f%% )", count_spread_percent(&row->counts));
	append_share(line, row);
	fprintf(style->out, "%s\n", g_strchomp(line->str));
}

void counts_print_rows(const struct counts_style *style, const struct count_table *counts,
		       double at_ns)
{
	for (unsigned int i = 0; i < counts->rows->len; i++) {
		if (style->layout == LAYOUT_SEPARATED)
			counts_print_separated(style, counts, counts->rows->pdata[i], at_ns);
		else if (style->layout == LAYOUT_JSON_LINES)
			counts_print_json_line(style, counts, counts->rows->pdata[i], at_ns);
		else
			print_text_row(style, counts, counts->rows->pdata[i], at_ns);
	}
}

void counts_print_interval_heading(const struct counts_style *style, enum count_split split)
{
	static const char *const places[] = {
		[SPLIT_NONE] = "",   [SPLIT_CPU] = "CPU",	[SPLIT_CORE] = "core",
		[SPLIT_DIE] = "die", [SPLIT_SOCKET] = "socket", [SPLIT_THREAD] = "comm-pid",
	};

	fprintf(style->out, "#%15s %-*s%s%*s unit events\n", "time", aggr_width(split),
		places[split], count_split_is_topology(split) ? " cpus" : "", COUNT_WIDTH,
		"counts");
}

/* As in perf, a bar has one mark, and one more for each 5% that its run is from the mean. */
static void print_runs(FILE *out, const struct count_table *counts)
{
	fputs("\n       # Table of individual measurements:\n", out);
	for (guint i = 0; i < counts->elapsed_by_run->len; i++) {
		double ns = g_array_index(counts->elapsed_by_run, double, i);
		double off_ns = ns - counts->elapsed.mean;
		g_autofree char *bar =
			g_strnfill(1 + (size_t)fmin(20 * fabs(off_ns) / fmax(ns, 1), MAX_BAR), '#');

		fprintf(out, "%*.9f (%+.9f) %s\n", COUNT_WIDTH, ns / NS_PER_S, off_ns / NS_PER_S,
			bar);
	}
	fputs("\n       # Final result:", out);
}

static void print_times(FILE *out, const struct count_table *counts)
{
	const struct summary *elapsed = &counts->elapsed;

	fprintf(out, "\n%*.9f", COUNT_WIDTH, elapsed->mean / NS_PER_S);
	if (elapsed->count > 1)
		fprintf(out, " +- %.9f seconds time elapsed  ( +-%6.2f%% )\n",
			elapsed->mean_error / NS_PER_S, count_spread_percent(elapsed));
	else
		fputs(" seconds time elapsed\n", out);
	if (counts->user.count)
		fprintf(out, "\n%*.9f seconds user\n%*.9f seconds sys\n", COUNT_WIDTH,
			counts->user.mean / NS_PER_S, COUNT_WIDTH, counts->system.mean / NS_PER_S);
}

static void add_spread_row(struct table *table, const struct counts_style *style, const char *name,
			   const struct summary *summary, struct count_unit unit)
{
	const double values[] = { summary->median, summary->mad, summary->min, summary->max };

	table_row(table, NULL);
	for (size_t i = 0; i < G_N_ELEMENTS(values); i++)
		table_cell(table, "%s",
			   number(style, values[i] * unit.factor, MAX(unit.decimals, i < 2)).text);
	table_cell(table, "%s", unit.unit);
	table_cell(table, "%s", name);
}

static void print_spread(const struct counts_style *style, const struct count_table *counts)
{
	g_autoptr(table_t) table = table_new(">MEDIAN", ">MAD", ">MIN", ">MAX", "", "", NULL);

	for (unsigned int i = 0; i < counts->rows->len; i++) {
		const struct count_row *row = counts->rows->pdata[i];
		g_autoptr(GString) name = g_string_new(row->event->name);

		if (row->event->cgroup)
			g_string_append_printf(name, " %s", row->event->cgroup);
		g_string_append_printf(name, " %s", row->aggr.label);
		if (row->counts.count < counts->runs)
			g_string_append_printf(name, " (counted in %zu of %u runs)",
					       row->counts.count, counts->runs);
		if (row->counts.count)
			add_spread_row(table, style, name->str, &row->counts,
				       count_unit_of(row->event));
	}
	add_spread_row(table, style, "elapsed", &counts->elapsed,
		       (struct count_unit){ 1.0 / NS_PER_MS, 3, "msec" });
	fputc('\n', style->out);
	table_print(table, style->out);
}

/* Each reason once, however many rows it applies to. */
static void print_reasons(FILE *out, const struct count_table *counts)
{
	g_autoptr(GHashTable) said = g_hash_table_new(g_str_hash, g_str_equal);

	for (unsigned int i = 0; i < counts->rows->len; i++) {
		const struct count_row *row = counts->rows->pdata[i];
		g_autofree char *reason = NULL;

		if (!row->reason || !g_hash_table_add(said, (char *)row->reason))
			continue;
		reason = text_safe(row->reason);
		fprintf(out, "%s %s: %s.\n", g_hash_table_size(said) == 1 ? "\n" : "",
			row->status == COUNT_NOT_COUNTED ? "Not counted" : "Not supported", reason);
	}
}

void counts_print_report(const struct counts_style *style, const struct count_table *counts,
			 const char *subject)
{
	g_autofree char *safe = text_safe(subject);

	fprintf(style->out, "\n Performance counter stats for %s", safe);
	if (counts->runs > 1)
		fprintf(style->out, " (%u runs)", counts->runs);
	fputs(counts->rows->len ? ":\n\n" : ":\n", style->out);
	counts_print_rows(style, counts, NAN);
	if (style->lists_runs)
		print_runs(style->out, counts);
	print_times(style->out, counts);
	if (counts->runs > 1)
		print_spread(style, counts);
	print_reasons(style->out, counts);
	fputc('\n', style->out);
}
