/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Errors are GErrors whose message is fit to show to the user. A function that
 * can fail takes a GError ** last, and returns false or NULL.
 */
#ifndef PERFX_BASE_ERROR_H
#define PERFX_BASE_ERROR_H

#include <glib.h>
#include <stdbool.h>

/* In this error domain, the code is an errno value. */
#define PERFX_ERROR perfx_error_quark()
GQuark perfx_error_quark(void);

/* Both set *@error, unless @error is NULL, and return false: "return fail(error, ...);". */
bool fail(GError **error, int code, const char *format, ...) G_GNUC_PRINTF(3, 4);
/* Takes the code from errno, and appends its text to the message. */
bool fail_errno(GError **error, const char *format, ...) G_GNUC_PRINTF(2, 3);

#endif
