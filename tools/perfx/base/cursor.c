// SPDX-License-Identifier: GPL-2.0
#include "base/cursor.h"

#include <errno.h>
#include <inttypes.h>

struct cursor cursor_split(struct cursor *cursor, uint64_t size)
{
	uint64_t offset = cursor_offset(cursor);
	const void *bytes = cursor_take(cursor, size);
	struct cursor part = cursor_over(bytes, bytes ? size : 0, offset, cursor->what);

	part.fault = cursor->fault;
	return part;
}

const char *cursor_string(struct cursor *cursor)
{
	const uint8_t *nul = memchr(cursor->at, 0, cursor_left(cursor));

	if (!nul) {
		cursor_reject(cursor, "a string has no end");
		return "";
	}
	return cursor_take(cursor, nul - cursor->at + 1);
}

void cursor_struct(struct cursor *cursor, void *out, size_t size, uint64_t stored_size)
{
	const void *stored = cursor_take(cursor, stored_size);

	memset(out, 0, size);
	if (stored)
		memcpy(out, stored, MIN(size, stored_size));
}

bool cursor_check(const struct cursor *cursor, GError **error)
{
	if (!cursor->fault)
		return true;
	return fail_damaged(error, cursor->what, cursor->end_offset, "%s", cursor->fault);
}

bool fail_damaged(GError **error, const char *what, uint64_t offset, const char *format, ...)
{
	g_autofree char *cause = NULL;
	va_list args;

	va_start(args, format);
	cause = g_strdup_vprintf(format, args);
	va_end(args);
	return fail(error, EBADMSG, "damaged %s at offset %#" PRIx64 ": %s", what, offset, cause);
}
