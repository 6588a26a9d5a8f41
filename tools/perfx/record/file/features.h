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

/*
 * Fills in @features. @events holds struct event, as opened. Fails only if a tracepoint's format
 * cannot be read; whatever else is unavailable is left out.
 */
bool features_gather(struct features *features, const GPtrArray *events, char *const *command_line,
		     GError **error);
/* Pairs @clock with the time of day, for readers to convert by. That can be set at any time. */
void features_set_clock(struct features *features, clockid_t clock);
void features_clear(struct features *features);

#endif
