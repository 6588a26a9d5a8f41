/* SPDX-License-Identifier: GPL-2.0 */
/* One self-contained page: the bill, its charts and a flame graph. Its size has a fixed bound. */
#ifndef PERFX_RENDER_HTML_H
#define PERFX_RENDER_HTML_H

#include "analysis/profile.h"
#include "ledger/bill.h"

struct html_report {
	const char *input; /* the recording's name */
	const struct session *session;
	const struct profile *profile; /* read with options.stacks, and sorted by command */
	const struct bill *bill;
	const GArray *caveats; /* struct caveat */
	bool complete;
};

/* Writes the page as draft_save() does. */
bool html_report_write(const struct html_report *report, const char *path,
		       const char *const *sources, GError **error);

#endif
