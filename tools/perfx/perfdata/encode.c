// SPDX-License-Identifier: GPL-2.0
#include "perfdata/encode.h"

#include <stddef.h>
#include <string.h>

void put_bytes(GByteArray *out, const void *bytes, size_t size)
{
	g_byte_array_append(out, bytes, size);
}

void put_zeros(GByteArray *out, size_t size)
{
	if (!size)
		return;
	g_byte_array_set_size(out, out->len + size);
	memset(out->data + out->len - size, 0, size);
}

void put_u32(GByteArray *out, uint32_t value)
{
	put_bytes(out, &value, sizeof(value));
}

void put_u64(GByteArray *out, uint64_t value)
{
	put_bytes(out, &value, sizeof(value));
}

static size_t padded_length(const char *text, size_t align)
{
	return (strlen(text) / align + 1) * align;
}

void put_text(GByteArray *out, const char *text, size_t align)
{
	put_bytes(out, text, strlen(text));
	put_zeros(out, padded_length(text, align) - strlen(text));
}

void put_string(GByteArray *out, const char *text)
{
	put_u32(out, padded_length(text, FEATURE_STRING_ALIGN));
	put_text(out, text, FEATURE_STRING_ALIGN);
}

size_t put_record_begin(GByteArray *out, uint32_t type, uint16_t misc)
{
	struct perf_event_header header = { .type = type, .misc = misc };

	put_bytes(out, &header, sizeof(header));
	return out->len - sizeof(header);
}

void put_record_end(GByteArray *out, size_t begin)
{
	uint16_t size;

	put_zeros(out, (begin - out->len) % sizeof(uint64_t));
	g_assert(out->len - begin <= RECORD_SIZE_MAX);
	size = out->len - begin;
	memcpy(out->data + begin + offsetof(struct perf_event_header, size), &size, sizeof(size));
}
