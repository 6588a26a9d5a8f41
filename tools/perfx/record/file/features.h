/* SPDX-License-Identifier: GPL-2.0 */
/* The header features that describe this machine and this run. */
#ifndef PERFX_RECORD_FILE_FEATURES_H
#define PERFX_RECORD_FILE_FEATURES_H

#include "base/error.h"
#include "perfdata/format.h"

/* Each feature's body, or NULL. */
struct features {
	GByteArray *body[FEATURE_PMU_CAPS + 1];
};

/* @events holds struct event, as opened. Only a tracepoint's unreadable format is a failure. */
bool features_gather(struct features *features, const GPtrArray *events, char *const *command_line,
		     GError **error);
void features_clear(struct features *features);

#endif
