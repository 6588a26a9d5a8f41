// SPDX-License-Identifier: GPL-2.0
#include "render/calibration.h"

#include "base/text.h"
#include "base/units.h"
#include "render/table.h"

#include <math.h>

static void add_row(struct table *table, const char *name, const struct measurement *measurement)
{
	table_row(table, name, format_duration(measurement->ns).text, NULL);
	if (isnan(measurement->ns))
		return;
	table_cell(table, "%s", format_duration(measurement->spread_ns).text);
	if (measurement->noisy)
		table_cell(table, "too noisy to tell");
}

static void print_listening(FILE *out, const struct calibration *calibration)
{
	g_autoptr(table_t) table = table_new("LISTENING ADDS TO", ">TIME", ">+/-", "", NULL);

	if (!calibration_has_listening(calibration)) {
		fputs("\nThe cost of listening is unknown; calibrate while no other perfx is running.\n",
		      out);
		return;
	}
	for (unsigned int cost = 0; cost < NR_LISTENING; cost++) {
		if (calibration_uses_listening(calibration, cost))
			add_row(table, listening_cost_name(cost), &calibration->listening[cost]);
	}
	fputc('\n', out);
	table_print(table, out);
}

void calibration_print(FILE *out, const struct calibration *calibration)
{
	g_autoptr(table_t) whole = table_new("WHOLE COST OF", ">TIME", ">+/-", "", NULL);
	g_autoptr(table_t) unseen = table_new("UNSEEN PART OF", ">TIME", ">+/-", "", NULL);
	g_autofree char *model = text_safe(calibration->cpu_model);
	g_autofree char *kernel = text_safe(calibration->kernel);
	bool listened = false;

	for (unsigned int cost = 0; cost < NR_WHOLE_COSTS; cost++)
		add_row(whole, whole_cost_name(cost), &calibration->whole[cost]);
	for (unsigned int kind = 0; kind < NR_UNSEEN; kind++) {
		if (calibration_uses_unseen(calibration, kind))
			add_row(unseen, unseen_cost_name(kind), &calibration->unseen[kind]);
		listened |= !isnan(calibration->unseen[kind].ns);
	}
	fprintf(out, "CPU:    %s\nKernel: %s\n", model, kernel);
	if (listened)
		fprintf(out, "Source: %s\n", calibration->is_for_bpf ? "bpf" : "series");
	fputc('\n', out);
	table_print(whole, out);
	if (listened) {
		fputc('\n', out);
		table_print(unseen, out);
		print_listening(out, calibration);
	}
}
