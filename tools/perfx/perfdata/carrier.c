// SPDX-License-Identifier: GPL-2.0
#include "perfdata/carrier.h"

/* Appends a record with a payload of zeros, and returns that payload. */
static uint8_t *append_record(GByteArray *out, uint16_t subtype, uint16_t version, size_t size)
{
	struct carrier_header head = {
		.header.type = RECORD_EVENT_TYPE,
		.header.size = MAX(sizeof(head) + size + (-size & 7), CARRIER_SIZE_MIN),
		.subtype = subtype,
		.version = version,
		.size = size,
	};
	guint begin = out->len;

	g_assert(size <= CARRIER_PAYLOAD_MAX);
	memcpy(head.magic, CARRIER_MAGIC, sizeof(head.magic));
	g_byte_array_set_size(out, begin + head.header.size);
	memset(out->data + begin, 0, head.header.size);
	return mempcpy(out->data + begin, &head, sizeof(head));
}

void carrier_append(GByteArray *out, uint16_t subtype, uint16_t version, const void *payload,
		    size_t size)
{
	uint8_t *room = append_record(out, subtype, version, size);

	if (size)
		memcpy(room, payload, size);
}

void carrier_append_feature(GByteArray *out, enum feature feature, const void *body, size_t size)
{
	const uint8_t *next = body;

	while (size) {
		size_t piece = MIN(size, CARRIER_PAYLOAD_MAX - sizeof(struct carrier_feature));
		struct carrier_feature head = { .feature = feature, .more = piece < size };
		uint8_t *room = append_record(out, CARRIER_FEATURE, 1, sizeof(head) + piece);

		memcpy(mempcpy(room, &head, sizeof(head)), next, piece);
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
