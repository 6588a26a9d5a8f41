// SPDX-License-Identifier: GPL-2.0
/* The bill on a terminal. */
#include "render/bill.h"

#include "base/text.h"
#include "base/units.h"
#include "render/table.h"

#include <math.h>

/* With more CPUs than this, only the costliest are listed. JSON has them all. */
#define MAX_CPU_ROWS 16

static void G_GNUC_PRINTF(2, 3) print_line(FILE *out, const char *format, ...)
{
	g_autofree char *text = NULL;
	g_autofree char *safe = NULL;
	va_list args;

	va_start(args, format);
	text = g_strdup_vprintf(format, args);
	va_end(args);
	safe = text_safe(text);
	fprintf(out, "  %s\n", safe);
}

static struct figure share_of(const struct bill_cost *cost, double ns)
{
	return format_percent(100 * ns / cost->denominator_ns);
}

static void print_heading(FILE *out, const struct bill *bill)
{
	g_autofree char *headline = bill_headline(bill);
	g_auto(GStrv) caveats = bill_caveats(bill);

	fprintf(out, "%s\n", headline);
	for (char **caveat = caveats; *caveat; caveat++)
		print_line(out, "%s", *caveat);
}

static void add_kind_rows(struct table *table, const struct bill_cost *cost)
{
	for (unsigned int i = 0; i < NR_KINDS; i++) {
		const struct bill_kind *kind = &cost->kinds[i];

		if (!(kind->count > 0))
			continue;
		table_row(table, overhead_kind_name(i), format_decimal(kind->count, 0).text,
			  format_duration(kind->time_ns).text, share_of(cost, kind->time_ns).text,
			  format_duration(kind->time_ns / kind->count).text,
			  format_duration(kind->max_ns).text, NULL);
		if (kind->extrapolated > 0)
			table_cell(
				table, "sampled: %s were timed",
				format_percent(100 - 100 * kind->extrapolated / kind->count).text);
	}
}

static void add_part_row(struct table *table, const char *name, const struct bill_cost *cost,
			 double ns)
{
	table_row(table, name, "", format_duration(ns).text,
		  isnan(ns) ? "" : share_of(cost, ns).text, "", "", NULL);
}

void bill_print_parts(FILE *out, const struct bill *bill)
{
	g_autoptr(table_t) table =
		table_new("KIND", ">COUNT", ">TIME", ">SHARE", ">MEAN", ">MAX", "", NULL);
	g_autofree char *listening = bill_listening_text(bill);
	const struct bill_cost *cost = &bill->cost;

	add_kind_rows(table, cost);
	if (!(cost->measured_ns > 0))
		add_part_row(table, "measured", cost, cost->measured_ns);
	add_part_row(table, "estimated", cost, cost->estimated_ns);
	if (bill->calibrated && bill->available)
		table_cell(table, "entry and exit, +/- %s",
			   format_duration(bill->estimated_spread_ns).text);
	else if (bill->calibrated)
		table_cell(table, "%s samples, +/- %s", format_decimal(bill->samples, 0).text,
			   format_duration(bill->estimated_spread_ns).text);
	add_part_row(table, "recorder", cost, cost->recorder_ns);
	if (bill->bytes > 0)
		table_cell(table, "%s of records", format_size(bill->bytes).text);
	fputc('\n', out);
	table_print(table, out);
	if (listening)
		print_line(out, "%s", listening);
}

static gint costliest_first(gconstpointer left, gconstpointer right)
{
	const struct bill_cpu *a = *(const struct bill_cpu *const *)left;
	const struct bill_cpu *b = *(const struct bill_cpu *const *)right;

	return (a->cost.total_ns < b->cost.total_ns) - (a->cost.total_ns > b->cost.total_ns);
}

static const char *largest_kind(const struct bill_cost *cost)
{
	const char *name = "";
	double largest_ns = 0;

	for (unsigned int kind = 0; kind < NR_KINDS; kind++) {
		if (cost->kinds[kind].time_ns > largest_ns) {
			largest_ns = cost->kinds[kind].time_ns;
			name = overhead_kind_name(kind);
		}
	}
	return name;
}

static void add_cpu_row(struct table *table, const struct bill *bill, const struct bill_cpu *cpu)
{
	const struct bill_cost *cost = &cpu->cost;

	table_row(table, NULL);
	table_cell(table, "%d", cpu->cpu);
	table_cell(table, "%s", format_duration(cost->denominator_ns).text);
	table_cell(table, "%s", format_duration(cost->measured_ns).text);
	table_cell(table, "%s", format_duration(cost->estimated_ns).text);
	if (bill->scope == SCOPE_CPUS)
		table_cell(table, "%s", format_duration(cost->recorder_ns).text);
	table_cell(table, "%s", format_percent(cost->percent).text);
	if (bill->scope == SCOPE_CPUS)
		table_cell(table, "%s", format_percent(cost->busy_percent).text);
	table_cell(table, "%s", largest_kind(cost));
	if (cpu->offline_ns > 0)
		table_cell(table, "offline for %s", format_duration(cpu->offline_ns).text);
}

static struct table *new_cpu_table(const struct bill *bill)
{
	const char *largest = bill->available ? "MOSTLY" : "";

	if (bill->scope == SCOPE_CPUS)
		return table_new(">CPU", ">ONLINE", ">MEASURED", ">ESTIMATED", ">RECORDER",
				 ">SHARE", ">OF BUSY", largest, "", NULL);
	return table_new(">CPU", ">WORKLOAD", ">MEASURED", ">ESTIMATED", ">SHARE", largest, "",
			 NULL);
}

void bill_print_cpus(FILE *out, const struct bill *bill, unsigned int max_rows)
{
	g_autoptr(GPtrArray) cpus = g_ptr_array_new();
	g_autoptr(table_t) table = new_cpu_table(bill);

	for (size_t i = 0; i < bill->nr_cpus; i++) {
		if (!isnan(bill->cpus[i].cost.total_ns))
			g_ptr_array_add(cpus, &bill->cpus[i]);
	}
	if (!cpus->len)
		return;
	if (cpus->len > max_rows)
		g_ptr_array_sort(cpus, costliest_first);
	for (guint i = 0; i < MIN(cpus->len, max_rows); i++)
		add_cpu_row(table, bill, cpus->pdata[i]);
	fputc('\n', out);
	table_print(table, out);
	if (cpus->len > max_rows)
		print_line(out, "These are the costliest of %u CPUs; --format=json has all.",
			   cpus->len);
}

static void print_payers(FILE *out, const char *heading, const GArray *payers)
{
	g_autoptr(table_t) table = table_new(">LOST", ">OF CPU TIME", ">SHARE", heading, NULL);

	if (!payers->len)
		return;
	for (guint i = 0; i < payers->len; i++) {
		const struct bill_payer *payer = &g_array_index(payers, struct bill_payer, i);

		table_row(table, format_duration(payer->cost_ns).text,
			  format_duration(payer->cpu_ns).text, format_percent(payer->percent).text,
			  payer->name, NULL);
	}
	table_print(table, out);
}

static void print_remarks(FILE *out, const struct bill *bill)
{
	g_autofree char *stalls = bill_stalls_text(&bill->stalls);
	g_auto(GStrv) warnings = bill_warnings(bill);

	fputc('\n', out);
	if (stalls)
		print_line(out, "%s", stalls);
	if (bill->foreign_ns > 0)
		print_line(
			out,
			"Of the total, %s was perfx's and %s (%s) other profilers'; 'perfx watch' names them.",
			format_duration(bill->own_ns).text, format_duration(bill->foreign_ns).text,
			share_of(&bill->cost, bill->foreign_ns).text);
	if (bill->outside_scope_ns > 0)
		print_line(out, "Outside the total: the probes cost other %s about %s.",
			   bill->scope == SCOPE_CPUS ? "CPUs" : "tasks",
			   format_duration(bill->outside_scope_ns).text);
	if (!isnan(bill->setup_ns))
		print_line(out, "Outside the total: set-up %s, finish %s.",
			   format_duration(bill->setup_ns).text,
			   format_duration(bill->finish_ns).text);
	if (!bill->trust.losses->len && bill->trust.throttles <= 0 && bill->bytes != 0)
		print_line(out, "No records were lost, and sampling was never throttled.");
	for (char **warning = warnings; *warning; warning++)
		print_line(out, "Warning: %s", *warning);
}

void bill_print(FILE *out, const struct bill *bill)
{
	print_heading(out, bill);
	if (!isnan(bill->cost.total_ns))
		bill_print_parts(out, bill);
	bill_print_cpus(out, bill, MAX_CPU_ROWS);
	if (bill->commands->len || bill->cgroups->len) {
		fputs("\n  Who paid (each CPU's stalls, shared out by samples):\n", out);
		print_payers(out, "COMMAND", bill->commands);
		print_payers(out, "CGROUP", bill->cgroups);
	}
	print_remarks(out, bill);
	if (bill->nr_advice)
		fputs("\n  To lower the cost:\n", out);
	for (size_t i = 0; i < bill->nr_advice; i++) {
		g_autofree char *text = bill_advice_text(&bill->advice[i]);

		print_line(out, "%zu. %s", i + 1, text);
	}
}
