/* SPDX-License-Identifier: GPL-2.0 */
/* perf_event_open() has many reasons for each errno. This module finds out which one applied. */
#ifndef PERFX_COUNTERS_OPEN_ERROR_H
#define PERFX_COUNTERS_OPEN_ERROR_H

#include "counters/open_attempt.h"

/* Returns whether a group member that was refused would open outside its group. */
bool attempt_opens_alone(const struct open_attempt *attempt);
/* Returns whether the errno @code means that the event is unsupported, and not forbidden. */
bool open_error_is_unsupported(int code);
/* Returns why the open failed with the errno @code, and the remedy. The caller frees it. */
char *open_error_explain(const struct open_attempt *attempt, int code);

/* Returns whether @attr opens where @attempt does, by itself and disabled. */
bool attempt_opens_as(const struct open_attempt *attempt, const struct perf_event_attr *attr);

#endif
