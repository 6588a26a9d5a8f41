// SPDX-License-Identifier: GPL-2.0
/* The words and tables are written here; the page's script draws the charts from embedded JSON. */
#include "render/html.h"

#include "base/draft.h"
#include "base/text.h"
#include "base/units.h"
#include "render/bill.h"
#include "render/charts.h"
#include "render/flame.h"

#include <math.h>

#define TEXT_BYTES_MAX 2000
#define WARNINGS_MAX 10
#define COMMAND_WORDS_MAX 40

#define PAGE_FILE(name) ".incbin \"tools/perfx/render/page/" name "\"\n"
#define EMBED(symbol, files) \
	__asm__(".pushsection .rodata\n" #symbol ":\n" files ".byte 0\n.popsection")

extern const char page_style[] __attribute__((visibility("hidden")));
extern const char page_script[] __attribute__((visibility("hidden")));
EMBED(page_style, PAGE_FILE("page.css"));
EMBED(page_script, PAGE_FILE("common.js") PAGE_FILE("charts.js") PAGE_FILE("flame.js"));

/* All text goes through here. @tag may have attributes after its name. */
static G_GNUC_PRINTF(3, 4) void put(GString *page, const char *tag, const char *format, ...)
{
	g_autofree char *text = NULL, *safe = NULL, *escaped = NULL;
	va_list args;

	va_start(args, format);
	text = g_strdup_vprintf(format, args);
	va_end(args);
	if (strlen(text) > TEXT_BYTES_MAX)
		text[TEXT_BYTES_MAX] = '\0';
	safe = text_safe(text);
	escaped = g_markup_escape_text(safe, -1);
	g_string_append_printf(page, "<%s>%s</%.*s>\n", tag, escaped, (int)strcspn(tag, " "), tag);
}

static G_GNUC_NULL_TERMINATED void put_row(GString *page, const char *row_tag, const char *cell_tag,
					   ...)
{
	va_list cells;

	g_string_append_printf(page, "<%s>", row_tag);
	va_start(cells, cell_tag);
	for (const char *cell; (cell = va_arg(cells, const char *));)
		put(page, cell_tag, "%s", cell);
	va_end(cells);
	g_string_append(page, "</tr>\n");
}

#define NOTE "p class=\"note\""
#define WARNING "p class=\"warning\""

static void open_section(GString *page, const char *id, bool wide, const char *title)
{
	g_string_append_printf(page, "<section id=\"%s\"%s>\n", id, wide ? " class=\"wide\"" : "");
	put(page, "h2", "%s", title);
}

static void close_section(GString *page)
{
	g_string_append(page, "</section>\n");
}

/* The Content-Security-Policy lets the page fetch nothing, and run no script but its own. */
static void put_head(GString *page, const struct html_report *report)
{
	g_autoptr(GChecksum) checksum = g_checksum_new(G_CHECKSUM_SHA256);
	g_autofree char *hash = NULL;
	guint8 digest[32];
	size_t size = sizeof(digest);

	g_checksum_update(checksum, (const guchar *)page_script, -1);
	g_checksum_get_digest(checksum, digest, &size);
	hash = g_base64_encode(digest, size);
	g_string_append_printf(
		page,
		"<!DOCTYPE html>\n<html lang=\"en\">\n<head>\n<meta charset=\"utf-8\">\n"
		"<meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; "
		"style-src 'unsafe-inline'; script-src 'sha256-%s'\">\n"
		"<meta name=\"viewport\" content=\"width=device-width\">\n",
		hash);
	put(page, "title", "%s - perfx", report->input);
	g_string_append_printf(page, "<style>%s</style>\n</head>\n<body>\n", page_style);
}

static void put_origin(GString *page, const struct html_report *report)
{
	const struct recording *recording = report->session->recording;
	const char *facts[] = { recording->hostname, recording->os_release, recording->arch };
	uint64_t samples = report->session->totals.samples;
	g_autoptr(GString) line = g_string_new(report->input);
	char **words = recording->command_line;

	g_string_append_printf(line, " · %s sample%s", format_count(samples).text, plural(samples));
	for (size_t i = 0; i < G_N_ELEMENTS(facts); i++) {
		if (facts[i] && *facts[i])
			g_string_append_printf(line, " · %s", facts[i]);
	}
	for (size_t i = 0; words && words[i] && i < COMMAND_WORDS_MAX; i++)
		g_string_append_printf(line, i ? " %s" : " · %s", words[i]);
	put(page, NOTE, "%s", line->str);
}

static void put_headline(GString *page, const struct html_report *report)
{
	const struct bill *bill = report->bill;
	g_autofree char *headline = bill_headline(bill);
	g_auto(GStrv) caveats = bill_caveats(bill);
	g_auto(GStrv) warnings = bill_warnings(bill);

	g_string_append(page, "<header>\n");
	put_origin(page, report);
	put(page, "h1", "%s", headline);
	for (char **caveat = caveats; *caveat; caveat++)
		put(page, "p", "%s", *caveat);
	if (!report->complete)
		put(page, WARNING, "The recording is incomplete; this is what it holds.");
	for (char **warning = warnings; *warning; warning++)
		put(page, WARNING, "%s", *warning);
	g_string_append(page, "</header>\n");
}

static void put_advice(GString *page, const struct bill *bill)
{
	if (!bill->nr_advice)
		return;
	open_section(page, "advice", true, "Advice");
	g_string_append(page, "<ol>\n");
	for (size_t i = 0; i < bill->nr_advice; i++) {
		g_autofree char *text = bill_advice_text(&bill->advice[i]);

		put(page, "li", "%s", text);
	}
	g_string_append(page, "</ol>\n");
	close_section(page);
}

static void put_part(GString *page, const char *tag, const char *name, double ns,
		     const struct bill_cost *cost)
{
	put_row(page, tag, "td", name, "", format_duration(ns).text,
		isnan(ns) ? "" : format_percent(100 * ns / cost->denominator_ns).text, "", "",
		NULL);
}

static void put_bill(GString *page, const struct bill *bill)
{
	g_autofree char *listening = bill_listening_text(bill);
	const struct bill_cost *cost = &bill->cost;

	open_section(page, "bill", false, "The bill");
	g_string_append(page, "<table>\n");
	put_row(page, "tr", "th", "Kind", "Count", "Time", "Share", "Mean", "Max", NULL);
	for (unsigned int i = 0; i < NR_KINDS; i++) {
		const struct bill_kind *kind = &cost->kinds[i];

		if (kind->count > 0)
			put_row(page, "tr", "td", overhead_kind_name(i),
				format_decimal(kind->count, 0).text,
				format_duration(kind->time_ns).text,
				format_percent(100 * kind->time_ns / cost->denominator_ns).text,
				format_duration(kind->time_ns / kind->count).text,
				format_duration(kind->max_ns).text, NULL);
	}
	if (!(cost->measured_ns > 0))
		put_part(page, "tr", "measured", cost->measured_ns, cost);
	put_part(page, "tr", "estimated", cost->estimated_ns, cost);
	put_part(page, "tr", "recorder", cost->recorder_ns, cost);
	put_part(page, "tr class=\"total\"", bill->lower_bound ? "at least" : "total",
		 cost->total_ns, cost);
	g_string_append(page, "</table>\n");
	if (listening)
		put(page, NOTE, "%s", listening);
	if (bill->foreign_ns > 0)
		put(page, NOTE, "%s of the total served other profilers' events.",
		    format_duration(bill->foreign_ns).text);
	close_section(page);
}

static void put_timeline(GString *page, const struct bill *bill, bool drawn)
{
	open_section(page, "timeline", false, "Cost over time");
	if (drawn)
		put(page, NOTE, "Time lost in each %s, by kind.",
		    format_duration((double)bill->timeline.slot_ns).text);
	else
		put(page, NOTE, "This recording does not say what it cost.");
	close_section(page);
}

static void put_heat_map(GString *page, const struct bill *bill, bool drawn)
{
	open_section(page, "heat-map", false, "Cost by CPU");
	if (drawn && bill->nr_cpus)
		put(page, NOTE, "As a share of %s.%s",
		    bill->scope == SCOPE_CPUS ? "each CPU's online time" : "the elapsed time",
		    bill->nr_cpus > HEAT_MAP_ROWS_MAX ? " A row shows the worst of its CPUs." : "");
	else
		put(page, NOTE, "This recording does not say what each CPU paid.");
	close_section(page);
}

static void put_stalls(GString *page, const struct bill *bill, bool drawn)
{
	g_autofree char *summary = drawn ? bill_stalls_text(&bill->stalls) : NULL;

	open_section(page, "stalls", false, "Stalls");
	if (summary)
		put(page, NOTE, "Operations by length, on a logarithmic scale. %s", summary);
	else
		put(page, NOTE, "None were measured.");
	close_section(page);
}

static void put_payers(GString *page, const char *heading, const GArray *payers)
{
	if (!payers->len)
		return;
	g_string_append(page, "<table>\n");
	put_row(page, "tr", "th", heading, "Lost", "Of CPU time", "Share", NULL);
	for (size_t i = 0; i < payers->len; i++) {
		const struct bill_payer *payer = &g_array_index(payers, struct bill_payer, i);

		put_row(page, "tr", "td", payer->name, format_duration(payer->cost_ns).text,
			format_duration(payer->cpu_ns).text, format_percent(payer->percent).text,
			NULL);
	}
	g_string_append(page, "</table>\n");
}

static void put_who_paid(GString *page, const struct bill *bill)
{
	if (!bill->commands->len && !bill->cgroups->len)
		return;
	open_section(page, "payers", true, "Who paid");
	put(page, NOTE, "Each CPU's stalls, shared out by samples.");
	put_payers(page, "Command", bill->commands);
	put_payers(page, "Cgroup", bill->cgroups);
	close_section(page);
}

static void put_flame_graph(GString *page, const struct html_report *report, double least_percent)
{
	const GPtrArray *warnings = symbolizer_warnings(report->session->symbolizer);

	open_section(page, "flame", true, "Flame graph");
	for (guint i = 0; i < report->caveats->len; i++)
		put(page, WARNING, "%s", g_array_index(report->caveats, struct caveat, i).text);
	if (!report->session->totals.samples)
		put(page, NOTE, "There are no samples.");
	else
		g_string_append(
			page,
			"<div class=\"controls\"><select id=\"event\" aria-label=\"Event\"></select>\n"
			"<input id=\"search\" type=\"search\" aria-label=\"Search\" "
			"placeholder=\"Search: text or regular expression\">\n"
			"<button id=\"reset\">Reset zoom</button><span id=\"matched\"></span>\n"
			"<span id=\"frame-kinds\" class=\"legend\"></span></div>\n"
			"<div id=\"frames\"></div>\n"
			"<p id=\"frame-readout\" class=\"readout\">Click a frame to zoom.</p>\n");
	if (least_percent > 0)
		put(page, NOTE,
		    "Frames under %.2g%% are counted in their callers, and the search does not see them.",
		    least_percent);
	for (size_t i = 0; i < MIN(warnings->len, WARNINGS_MAX); i++)
		put(page, NOTE, "%s", (const char *)warnings->pdata[i]);
	close_section(page);
}

/* Each '<' is escaped, so that no text in the data can close the script element. */
static void put_data(GString *page, json_object *data)
{
	g_string_append(page, "<script id=\"data\" type=\"application/json\">");
	for (const char *at = json_object_to_json_string_ext(data, JSON_C_TO_STRING_NOSLASHESCAPE);
	     *at; at++) {
		if (*at == '<')
			g_string_append(page, "\\u003c");
		else
			g_string_append_c(page, *at);
	}
	g_string_append(page, "</script>\n");
}

static void put_page(GString *page, const struct html_report *report)
{
	const struct bill *bill = report->bill;
	g_autoptr(json_object) data = json_object_new_object();
	bool timeline = json_add(data, "timeline", charts_timeline_json(bill));
	bool stalls = json_add(data, "stalls", charts_stalls_json(bill));
	double least_percent;

	json_add(data, "flame", flame_json(report->profile, &least_percent));
	put_head(page, report);
	put_headline(page, report);
	put(page, "noscript", "The charts need JavaScript.");
	g_string_append(page, "<main>\n");
	put_advice(page, bill);
	put_timeline(page, bill, timeline);
	put_bill(page, bill);
	put_heat_map(page, bill, timeline);
	put_stalls(page, bill, stalls);
	put_flame_graph(page, report, least_percent);
	put_who_paid(page, bill);
	g_string_append(page, "</main>\n");
	put_data(page, data);
	g_string_append_printf(page, "<script>%s</script>\n</body>\n</html>\n", page_script);
}

bool html_report_write(const struct html_report *report, const char *path,
		       const char *const *sources, GError **error)
{
	g_autoptr(GString) page = g_string_new(NULL);

	put_page(page, report);
	return draft_save(path, page->str, page->len, sources, error);
}
