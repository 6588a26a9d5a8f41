/* SPDX-License-Identifier: GPL-2.0 */
/* What to give up, and in which order, when the kernel refuses an event. */
#ifndef PERFX_COUNTERS_OPEN_FALLBACK_H
#define PERFX_COUNTERS_OPEN_FALLBACK_H

#include "counters/open_attempt.h"

/* Changes the attr in answer to the errno @code. False if there is nothing left to give. */
bool open_fallback(struct open_attempt *attempt, int code);
/* Makes @event what the attempt, which succeeded, has opened. */
void open_fallback_commit(const struct open_attempt *attempt, struct event *event);

#endif
