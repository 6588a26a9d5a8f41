/* SPDX-License-Identifier: GPL-2.0 */
/* When the kernel refuses an event, this module chooses a weaker attr to try next. */
#ifndef PERFX_COUNTERS_OPEN_FALLBACK_H
#define PERFX_COUNTERS_OPEN_FALLBACK_H

#include "counters/open_attempt.h"

/* Changes attempt->attr in answer to the errno @code. Returns false if no fallback is left. */
bool open_fallback(struct open_attempt *attempt, int code);
/* After a successful attempt, updates @event's attr and name to what was opened. */
void open_fallback_commit(const struct open_attempt *attempt, struct event *event);

#endif
