// SPDX-License-Identifier: GPL-2.0
#include "perfdata/carrier.h"

static void append_header(GByteArray *out, uint16_t subtype, uint16_t version, size_t size)
{
	struct carrier_header head = {
		.header = { .type = RECORD_EVENT_TYPE, .size = sizeof(head) + size + (-size & 7) },
		.subtype = subtype,
		.version = version,
		.size = size,
	};

	g_assert(size <= CARRIER_PAYLOAD_MAX);
	memcpy(head.magic, CARRIER_MAGIC, sizeof(head.magic));
	g_byte_array_append(out, (const void *)&head, sizeof(head));
}

static void append_padded(GByteArray *out, const void *bytes, size_t size)
{
	static const uint8_t zeros[8];

	if (size)
		g_byte_array_append(out, bytes, size);
	g_byte_array_append(out, zeros, -size & 7);
}

void carrier_append(GByteArray *out, uint16_t subtype, uint16_t version, const void *payload,
		    size_t size)
{
	append_header(out, subtype, version, size);
	append_padded(out, payload, size);
}

void carrier_append_feature(GByteArray *out, enum feature feature, const void *body, size_t size)
{
	const uint8_t *next = body;

	while (size) {
		size_t piece = MIN(size, CARRIER_PAYLOAD_MAX - sizeof(struct carrier_feature));
		struct carrier_feature head = { .feature = feature, .more = piece < size };

		append_header(out, CARRIER_FEATURE, 1, sizeof(head) + piece);
		g_byte_array_append(out, (const void *)&head, sizeof(head));
		append_padded(out, next, piece);
		next += piece;
		size -= piece;
	}
}

bool carrier_open(const struct perf_event_header *record, uint64_t offset, struct carrier *carrier)
{
	struct cursor cursor = cursor_over(record, record->size, offset, "perfx record");
	struct carrier_header head;

	if (record->type != RECORD_EVENT_TYPE)
		return false;
	cursor_copy(&cursor, &head, sizeof(head));
	if (memcmp(head.magic, CARRIER_MAGIC, sizeof(head.magic)) != 0)
		return false;
	carrier->subtype = head.subtype;
	carrier->version = head.version;
	carrier->payload = cursor_split(&cursor, head.size);
	return true;
}
