// SPDX-License-Identifier: GPL-2.0
#include "check/checkup.h"
#include "cli/command.h"
#include "cli/options.h"
#include "render/json.h"
#include "render/table.h"

static const char *const statuses[] = {
	[FINDING_OK] = "ok",
	[FINDING_LIMITED] = "limited",
	[FINDING_UNKNOWN] = "unknown",
	[FINDING_FAILED] = "failed",
};

static void print_text(const GArray *findings)
{
	g_autoptr(table_t) table = table_new("", "", "", NULL);

	for (unsigned int i = 0; i < findings->len; i++) {
		const struct finding *finding = &g_array_index(findings, struct finding, i);

		table_row(table, finding->topic, statuses[finding->status], finding->text, NULL);
		if (finding->remedy) {
			table_row(table, "", "", NULL);
			table_cell(table, "-> %s", finding->remedy);
		}
	}
	table_print(table, stdout);
}

static void print_json(const GArray *findings)
{
	g_autoptr(json_object) document = json_document();
	json_object *checks = json_add_object(document, "checks");

	for (unsigned int i = 0; i < findings->len; i++) {
		const struct finding *finding = &g_array_index(findings, struct finding, i);
		json_object *check = json_add_object(checks, finding->topic);

		json_add_string(check, "status", statuses[finding->status]);
		json_add_string(check, "text", finding->text);
		json_add_string(check, "remedy", finding->remedy);
	}
	json_print(document, stdout);
}

static int run_check(int argc, char **argv)
{
	enum output_format format = FORMAT_TEXT;
	const struct option_spec options[] = { OPT_FORMAT(&format), OPT_END };
	const struct usage usage = { "check", "[OPTION...]", .options = options };
	g_autoptr(GArray) findings = NULL;
	int status;

	if (!options_parse(&usage, &argc, &argv, &status))
		return status;
	findings = checkup();
	if (format == FORMAT_JSON)
		print_json(findings);
	else
		print_text(findings);
	for (unsigned int i = 0; i < findings->len; i++) {
		if (g_array_index(findings, struct finding, i).status == FINDING_FAILED)
			return EXIT_FAILED;
	}
	return EXIT_DONE;
}

PERFX_COMMAND(check, run_check, "say what works on this machine, and how to mend the rest");
