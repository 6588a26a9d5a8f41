// SPDX-License-Identifier: GPL-2.0
#include "base/error.h"

#include <errno.h>

GQuark perfx_error_quark(void)
{
	return g_quark_from_static_string("perfx");
}

bool fail(GError **error, int code, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	g_propagate_error(error, g_error_new_valist(PERFX_ERROR, code, format, args));
	va_end(args);
	return false;
}

bool fail_errno(GError **error, const char *format, ...)
{
	int code = errno;
	g_autofree char *action = NULL;
	va_list args;

	va_start(args, format);
	action = g_strdup_vprintf(format, args);
	va_end(args);
	return fail(error, code, "%s: %s", action, g_strerror(code));
}
