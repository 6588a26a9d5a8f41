/* SPDX-License-Identifier: GPL-2.0 */
/* A finished sheet, in perf stat's three layouts and in perfx's JSON. */
#ifndef PERFX_RENDER_COUNTS_H
#define PERFX_RENDER_COUNTS_H

#include "analysis/counts.h"
#include "render/json.h"

enum counts_layout {
	LAYOUT_TEXT,
	/* -x */
	LAYOUT_SEPARATED,
	/* -j */
	LAYOUT_JSON_LINES,
	/* --format=json */
	LAYOUT_DOCUMENT,
};

struct counts_style {
	enum counts_layout layout;
	const char *separator;
	/* Group the digits of the text layout in thousands. */
	bool big_numbers;
	/* --table: list each run's elapsed time. */
	bool lists_runs;
	FILE *out;
};

/*
 * The rows alone, in any layout but the document. @at_ns is when an interval
 * ended, INFINITY for the sum of all intervals, or NAN if there are none.
 */
void counts_print_rows(const struct counts_style *style, const struct count_table *counts,
		       double at_ns);
/* Text only: the line above the first interval, and all that goes with a whole run. */
void counts_print_interval_heading(const struct counts_style *style, enum count_split split);
void counts_print_report(const struct counts_style *style, const struct count_table *counts,
			 const char *subject);
/* Adds "events" and the times to @object. */
void counts_add_json(json_object *object, const struct count_table *counts);

/* Shared by the layouts. */

/* How perf shows an event's count: times @factor, with @decimals, in @unit (never NULL). */
struct count_unit {
	double factor;
	int decimals;
	const char *unit;
};

struct count_unit count_unit_of(const struct event *event);
/* "<not counted>" or "<not supported>"; NULL if it was counted. */
const char *count_absence(const struct count_row *row);
/* perf's "+-": the standard error of the mean, as a percentage of it. NAN for one run. */
double count_spread_percent(const struct summary *summary);
/* Whether each row stands for several CPUs, whose number is shown. */
bool count_split_is_topology(enum count_split split);
void counts_print_separated(const struct counts_style *style, const struct count_table *counts,
			    const struct count_row *row, double at_ns);
void counts_print_json_line(const struct counts_style *style, const struct count_table *counts,
			    const struct count_row *row, double at_ns);

#endif
