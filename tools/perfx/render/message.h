/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Lines for the user, on stderr. Each gets its prefix and newline here, and is
 * made safe for a terminal, so names can be passed as they are.
 */
#ifndef PERFX_RENDER_MESSAGE_H
#define PERFX_RENDER_MESSAGE_H

#include "base/error.h"

/* Prints "perfx: TEXT", for a failure. */
void say_error(const char *format, ...) G_GNUC_PRINTF(1, 2);
/* Prints "perfx: warning: TEXT". */
void say_warning(const char *format, ...) G_GNUC_PRINTF(1, 2);
/* Prints "perfx: TEXT", for information. */
void say_note(const char *format, ...) G_GNUC_PRINTF(1, 2);
/* Prints each string of @notes as a note, and empties the array. */
void say_notes(GPtrArray *notes);
/* Prints @error, and returns @status for the caller to return. */
int say_failure(const GError *error, int status);

#endif
