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
	/* The file offset of @end. */
	uint64_t end_offset;
	/* What is being read, for messages: "sample", "build ID list". */
	const char *what;
	/* Why reading stopped at @end_offset, or NULL. */
	const char *fault;
};

/* Returns a cursor over @size bytes at @data, which lie at @offset in their file. */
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

/* Makes the cursor fail at its position. @why is a constant; only the first one is kept. */
static inline void cursor_reject(struct cursor *cursor, const char *why)
{
	if (cursor->fault)
		return;
	cursor->fault = why;
	cursor->end_offset = cursor_offset(cursor);
	cursor->end = cursor->at;
}

/* Steps over @size bytes and returns the first. If fewer are left, it fails and returns NULL. */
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

/* Like cursor_take() for @count items of @size bytes. The product may overflow safely. */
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

/* Fills @out with the next @size bytes. If fewer are left, it fails and fills @out with zeros. */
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

/* Steps over @size bytes, and returns a cursor over them. That is empty if fewer are left. */
struct cursor cursor_split(struct cursor *cursor, uint64_t size);

/* Steps over a NUL-terminated string. Returns "" on failure, never NULL. */
const char *cursor_string(struct cursor *cursor);

/*
 * Fills a struct of @size bytes from one that was stored in @stored_size: fields that the writer
 * did not have are zero, and those that we do not know are skipped.
 */
void cursor_struct(struct cursor *cursor, void *out, size_t size, uint64_t stored_size);

/* Returns whether all reads succeeded. If not, an EBADMSG error gives the offset and the cause. */
bool cursor_check(const struct cursor *cursor, GError **error);

/* Sets the same kind of error, "damaged WHAT at offset 0x...: CAUSE". Returns false. */
bool fail_damaged(GError **error, const char *what, uint64_t offset, const char *format, ...)
	G_GNUC_PRINTF(4, 5);

#endif
