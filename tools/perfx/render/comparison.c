// SPDX-License-Identifier: GPL-2.0
#include "render/comparison.h"

#include <math.h>

#include "base/units.h"
#include "render/bill.h"
#include "render/json.h"
#include "render/table.h"

static struct figure amount(const struct comparison *comparison, double value)
{
	double size = fabs(comparison->bare.median);
	/* Five digits of the median, and as many decimals in every other figure. */
	int decimals = size > 0 ? (int)CLAMP(4 - floor(log10(size)), 0, 12) : 2;
	struct figure figure;

	if (!comparison->printed)
		return format_duration(value);
	figure = format_decimal(value, decimals);
	if (comparison->unit) {
		g_strlcat(figure.text, " ", sizeof(figure.text));
		g_strlcat(figure.text, comparison->unit, sizeof(figure.text));
	}
	return figure;
}

static void add_distribution(struct table *table, const struct comparison *comparison,
			     const char *name, const struct summary *summary)
{
	table_row(table, name, format_count(summary->count).text,
		  amount(comparison, summary->median).text, amount(comparison, summary->mad).text,
		  amount(comparison, summary->p95).text, amount(comparison, summary->max).text,
		  NULL);
}

static void print_interval(FILE *out, const struct comparison *comparison,
			   const struct difference *difference)
{
	fprintf(out, "%d%% confidence interval: ", DIFFERENCE_CONFIDENCE_PERCENT);
	if (isnan(difference->percent.value))
		fprintf(out, "%s to %s", amount(comparison, difference->absolute.low).text,
			amount(comparison, difference->absolute.high).text);
	else
		fprintf(out, "%+.2f%% to %+.2f%%", difference->percent.low,
			difference->percent.high);
}

static void print_difference(FILE *out, const struct comparison *comparison, const char *subject,
			     const struct difference *difference)
{
	bool higher = difference->verdict == DIFFERENCE_HIGHER;

	fprintf(out, "%s: ", subject);
	if (difference->verdict == DIFFERENCE_TOO_NOISY) {
		fputs("too noisy to tell (", out);
	} else if (difference->verdict == DIFFERENCE_NONE) {
		fputs("no difference (", out);
	} else {
		if (!isnan(difference->percent.value))
			fprintf(out, "%s ", format_percent(fabs(difference->percent.value)).text);
		fprintf(out, "%s when profiled (%s%s; ", higher ? "higher" : "lower",
			higher ? "+" : "", amount(comparison, difference->absolute.value).text);
	}
	print_interval(out, comparison, difference);
	fputs(")\n", out);
}

void comparison_print(FILE *out, const struct comparison *comparison, bool whole_bill)
{
	g_autoptr(table_t) table = table_new("", comparison->printed ? ">VALUES" : ">RUNS",
					     ">MEDIAN", ">MAD", ">P95", ">MAX", NULL);
	g_autofree char *headline = comparison->bill ? bill_headline(comparison->bill) : NULL;

	fprintf(out, "%zu runs each way, interleaved%s\n\n", comparison->pairs,
		comparison->complete ? "" : ", before the interruption");
	add_distribution(table, comparison, "bare", &comparison->bare);
	add_distribution(table, comparison, "profiled", &comparison->profiled);
	table_print(table, out);
	fputc('\n', out);
	print_difference(out, comparison, comparison->printed ? "Median" : "Run time",
			 &comparison->median);
	if (comparison->has_tail)
		print_difference(out, comparison, "p95", &comparison->tail);
	if (comparison->median.verdict == DIFFERENCE_TOO_NOISY)
		fputs("More --runs, a longer command or a quieter machine would narrow that.\n",
		      out);
	if (!comparison->bill)
		return;

	fprintf(out, "\nThe bill of the median profiled run, with %s sample%s:\n",
		format_count(comparison->samples).text, plural(comparison->samples));
	if (whole_bill) {
		bill_print(out, comparison->bill);
		return;
	}
	fprintf(out, "%s\n", headline);
	if (comparison->bill->lower_bound)
		fputs("That is a lower bound; --show-overhead says what is missing.\n", out);
}

static void add_difference(json_object *parent, const char *key,
			   const struct difference *difference)
{
	static const char *const verdicts[] = { [DIFFERENCE_TOO_NOISY] = "too noisy to tell",
						[DIFFERENCE_NONE] = "no difference",
						[DIFFERENCE_HIGHER] = "higher",
						[DIFFERENCE_LOWER] = "lower" };
	json_object *object = json_add_object(parent, key);

	json_add_string(object, "verdict", verdicts[difference->verdict]);
	json_add_int(object, "confidence_percent", DIFFERENCE_CONFIDENCE_PERCENT);
	json_add_double(object, "value", difference->absolute.value);
	json_add_double(object, "low", difference->absolute.low);
	json_add_double(object, "high", difference->absolute.high);
	json_add_double(object, "percent", difference->percent.value);
	json_add_double(object, "percent_low", difference->percent.low);
	json_add_double(object, "percent_high", difference->percent.high);
}

void comparison_print_json(FILE *out, const struct comparison *comparison)
{
	g_autoptr(json_object) document = json_document();
	json_object *events;

	json_add_bool(document, "complete", comparison->complete);
	json_add_string(document, "agent", comparison->agent);
	json_add_known(document, "samples", !comparison->agent, comparison->samples);
	events = json_add_array(document, "events");
	for (unsigned int i = 0; comparison->events && i < comparison->events->len; i++)
		json_add_string(json_add_object(events, NULL), "name",
				comparison->events->pdata[i]);
	json_add_u64(document, "runs", comparison->pairs);
	json_add_string(document, "metric", comparison->printed ? "printed" : "run_time");
	json_add_string(document, "unit", comparison->printed ? comparison->unit : "ns");
	json_add_summary(document, "bare", &comparison->bare, 1);
	json_add_summary(document, "profiled", &comparison->profiled, 1);
	add_difference(document, "difference", &comparison->median);
	if (comparison->has_tail)
		add_difference(document, "p95_difference", &comparison->tail);
	else
		json_add_null(document, "p95_difference");
	json_add(document, "overhead", comparison->bill ? bill_json(comparison->bill) : NULL);
	json_print(document, out);
}
