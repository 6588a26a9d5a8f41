/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Bounds-checked reading of untrusted bytes, in host byte order, at any alignment.
 *
 * Failure is sticky: after the first read past the end, every read gives 0 or NULL. So a parser
 * reads field after field, and asks cursor_check() once before it uses what it got.
 */
#ifndef PERFX_BASE_CURSOR_H
#define PERFX_BASE_CURSOR_H

#include <stdint.h>
#include <string.h>

#include "base/error.h"

struct cursor {
	const uint8_t *at;
	const uint8_t *end;
	/* The file offset that @end stands for. */
	uint64_t end_offset;
	/* What is being read, for messages: "sample", "build ID list". */
	const char *what;
	/* Why reading stopped at @end_offset, or NULL. */
	const char *fault;
};

/* @offset is where @data lies in its file. */
static inline struct cursor cursor_over(const void *data, size_t size, uint64_t offset,
					const char *what)
{
	const uint8_t *bytes = data ? data : "";

	return (struct cursor){ bytes, bytes + size, offset + size, what, NULL };
}

static inline size_t cursor_left(const struct cursor *cursor)
{
	return cursor->end - cursor->at;
}

static inline uint64_t cursor_offset(const struct cursor *cursor)
{
	return cursor->end_offset - cursor_left(cursor);
}

/* Stops the cursor where it stands. @why is a constant; the first one given is kept. */
static inline void cursor_reject(struct cursor *cursor, const char *why)
{
	if (cursor->fault)
		return;
	cursor->fault = why;
	cursor->end_offset = cursor_offset(cursor);
	cursor->end = cursor->at;
}

/* Steps over @size bytes, and returns the first of them or NULL. */
static inline const void *cursor_take(struct cursor *cursor, uint64_t size)
{
	const uint8_t *first = cursor->at;

	if (G_UNLIKELY(size > cursor_left(cursor))) {
		cursor_reject(cursor, "a field runs past its end");
		return NULL;
	}
	cursor->at += size;
	return first;
}

/* The same for @count items of @size bytes, safe from overflow. */
static inline const void *cursor_array(struct cursor *cursor, uint64_t count, uint64_t size)
{
	uint64_t bytes;

	if (G_UNLIKELY(__builtin_mul_overflow(count, size, &bytes) ||
		       bytes > cursor_left(cursor))) {
		cursor_reject(cursor, "a count is larger than the room for its items");
		return NULL;
	}
	return cursor_take(cursor, bytes);
}

/* Fills @out with the next @size bytes, or with zeros. */
static inline void cursor_copy(struct cursor *cursor, void *out, size_t size)
{
	const void *bytes = cursor_take(cursor, size);

	if (G_LIKELY(bytes))
		memcpy(out, bytes, size);
	else
		memset(out, 0, size);
}

#define CURSOR_INTEGER(bits)                                               \
	static inline uint##bits##_t cursor_u##bits(struct cursor *cursor) \
	{                                                                  \
		uint##bits##_t value;                                      \
                                                                           \
		cursor_copy(cursor, &value, sizeof(value));                \
		return value;                                              \
	}

/* cursor_u8(), cursor_u16(), cursor_u32() and cursor_u64() */
CURSOR_INTEGER(8)
CURSOR_INTEGER(16)
CURSOR_INTEGER(32)
CURSOR_INTEGER(64)

/* A cursor over the next @size bytes, which this one steps over. Empty if they are not there. */
struct cursor cursor_split(struct cursor *cursor, uint64_t size);

/* Steps over a NUL-terminated string. Returns "" on failure, never NULL. */
const char *cursor_string(struct cursor *cursor);

/*
 * Fills a struct of @size bytes from one that was stored in @stored_size: fields that the writer
 * did not have are zero, and those that we do not know are skipped.
 */
void cursor_struct(struct cursor *cursor, void *out, size_t size, uint64_t stored_size);

/* True if all reads succeeded. If not, the error (EBADMSG) gives the offset and the cause. */
bool cursor_check(const struct cursor *cursor, GError **error);

/* The same error for any other damage: "damaged WHAT at offset 0x...: CAUSE". Returns false. */
bool fail_damaged(GError **error, const char *what, uint64_t offset, const char *format, ...)
	G_GNUC_PRINTF(4, 5);

#endif
