// SPDX-License-Identifier: GPL-2.0
#include "symbols/demangle.h"

#include <glib.h>
#include <libiberty/demangle.h>
#include <stdlib.h>
#include <string.h>

char *demangle(const char *name)
{
	/* "@plt" and "@@VERSION" are no part of the mangling. */
	const char *suffix = strchrnul(name, '@');
	g_autofree char *mangled = NULL;
	char *plain, *whole;

	if (!g_str_has_prefix(name, "_Z") && !g_str_has_prefix(name, "_R"))
		return NULL;
	mangled = g_strndup(name, suffix - name);
	plain = cplus_demangle(mangled, DMGL_AUTO);
	whole = plain ? g_strconcat(plain, suffix, NULL) : NULL;
	free(plain);
	return whole;
}
