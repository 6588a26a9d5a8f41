/* SPDX-License-Identifier: GPL-2.0 */
/* The kernel refuses with a bare errno. This finds out which of its many reasons applied. */
#ifndef PERFX_COUNTERS_OPEN_ERROR_H
#define PERFX_COUNTERS_OPEN_ERROR_H

#include "counters/open_attempt.h"

/* Whether the event, a member that was refused, opens outside its group. */
bool attempt_opens_alone(const struct open_attempt *attempt);
/* Whether @code says that the machine lacks the event, rather than that we may not have it. */
bool open_error_is_unsupported(int code);
/* Why the kernel said @code, and what to do about it. The caller frees it. */
char *open_error_explain(const struct open_attempt *attempt, int code);

#endif
