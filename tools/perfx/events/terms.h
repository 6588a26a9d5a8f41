/* SPDX-License-Identifier: GPL-2.0 */
/* What follows an event's name: /term=value,.../ and :modifiers. */
#ifndef PERFX_EVENTS_TERMS_H
#define PERFX_EVENTS_TERMS_H

#include "events/pmu.h"

/*
 * Applies "alias,term=value,flag" to @event. Without a @pmu, only the terms that any event takes
 * are known. The user's terms override an alias's. Fails on an unknown term or a bad value, and may
 * have changed @event by then.
 */
bool terms_apply(struct event *event, const struct pmu *pmu, const char *text, GError **error);

bool modifiers_are_valid(const char *modifiers);
bool modifiers_apply(struct event *event, const char *modifiers, GError **error);

#endif
