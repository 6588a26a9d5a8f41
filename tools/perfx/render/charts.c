// SPDX-License-Identifier: GPL-2.0
#include "render/charts.h"

#include <math.h>
#include <stddef.h>

/* Rounds to four digits, which is more than a chart can show. */
static void add_rounded(json_object *list, double value)
{
	char text[G_ASCII_DTOSTR_BUF_SIZE];

	g_ascii_formatd(text, sizeof(text), "%.4g", value);
	json_add(list, NULL, isfinite(value) ? json_object_new_double_s(value, text) : NULL);
}

/* @field is the part's offset in struct bill_slot. */
static void add_part(json_object *parts, const struct bill_timeline *timeline, const char *name,
		     size_t field, double total_ns)
{
	json_object *part, *list;

	if (!(total_ns > 0))
		return;
	part = json_add_object(parts, NULL);
	json_add_string(part, "name", name);
	list = json_add_array(part, "ns");
	for (size_t i = 0; i < timeline->nr_slots; i++)
		add_rounded(list, fmax(G_STRUCT_MEMBER(double, &timeline->slots[i], field), 0));
}

static void add_row(json_object *rows, const struct bill *bill, size_t first, size_t last)
{
	const struct bill_timeline *timeline = &bill->timeline;
	json_object *row = json_add_object(rows, NULL), *list;
	g_autofree char *name =
		first < last ? g_strdup_printf("%d-%d", bill->cpus[first].cpu, bill->cpus[last].cpu)
			     : g_strdup_printf("CPU %d", bill->cpus[first].cpu);

	json_add_string(row, "name", bill->cpus[last].cpu < 0 ? "any CPU" : name);
	list = json_add_array(row, "percent");
	for (size_t slot = 0; slot < timeline->nr_slots; slot++) {
		double worst = NAN;

		for (size_t i = first; i <= last; i++)
			worst = fmax(worst, timeline->cpu_percent[i * timeline->nr_slots + slot]);
		add_rounded(list, worst);
	}
}

json_object *charts_timeline_json(const struct bill *bill)
{
	const struct bill_timeline *timeline = &bill->timeline;
	size_t together = (bill->nr_cpus + HEAT_MAP_ROWS_MAX - 1) / HEAT_MAP_ROWS_MAX;
	json_object *json, *list;

	if (!timeline->nr_slots || !(bill->cost.total_ns > 0))
		return NULL;
	json = json_object_new_object();
	json_add_u64(json, "slotNs", timeline->slot_ns);
	list = json_add_array(json, "denominators");
	for (size_t i = 0; i < timeline->nr_slots; i++)
		add_rounded(list, timeline->slots[i].denominator_ns);

	list = json_add_array(json, "parts");
	for (unsigned int kind = 0; kind < NR_KINDS; kind++)
		add_part(list, timeline, overhead_kind_name(kind),
			 offsetof(struct bill_slot, kind_ns) + kind * sizeof(double),
			 bill->cost.kinds[kind].time_ns);
	add_part(list, timeline, "estimated", offsetof(struct bill_slot, estimated_ns),
		 bill->cost.estimated_ns);
	add_part(list, timeline, "recorder", offsetof(struct bill_slot, recorder_ns),
		 bill->cost.recorder_ns);

	list = json_add_array(json, "rows");
	for (size_t first = 0; first < bill->nr_cpus; first += together)
		add_row(list, bill, first, MIN(first + together, bill->nr_cpus) - 1);
	return json;
}

json_object *charts_stalls_json(const struct bill *bill)
{
	json_object *buckets;

	if (isnan(bill->stalls.p50_under_ns))
		return NULL;
	buckets = json_object_new_array();
	for (size_t i = 0; i < NR_BUCKETS; i++)
		json_add_double(buckets, NULL, round(bill->stalls.buckets[i]));
	return buckets;
}
