// SPDX-License-Identifier: GPL-2.0
#include "perfdata/unpacker.h"

#include <zstd.h>

#include "perfdata/records.h"

#define WHAT "compressed record"
#define WINDOW_SIZE (256 << 10)

/* Against zstd bombs, each input byte allows RATIO_MAX output bytes; unused allowance is capped. */
#define RATIO_MAX 4096
#define ALLOWANCE_MAX (256 << 20)

struct unpacker {
	ZSTD_DCtx *zstd;
	ZSTD_inBuffer piece;
	uint64_t piece_offset;
	int64_t allowance;
	/* zstd may have more to give although it has taken all of the piece. */
	bool may_have_more;
	size_t begin, end;
	uint8_t window[WINDOW_SIZE];
};

struct unpacker *unpacker_new(void)
{
	struct unpacker *unpacker = g_new0(struct unpacker, 1);

	unpacker->allowance = ALLOWANCE_MAX;
	unpacker->zstd = ZSTD_createDCtx();
	if (!unpacker->zstd)
		g_error("out of memory");
	return unpacker;
}

void unpacker_free(struct unpacker *unpacker)
{
	if (unpacker)
		ZSTD_freeDCtx(unpacker->zstd);
	g_free(unpacker);
}

void unpacker_feed(struct unpacker *unpacker, struct cursor piece, uint64_t offset)
{
	unpacker->piece = (ZSTD_inBuffer){ .src = piece.at, .size = cursor_left(&piece) };
	unpacker->piece_offset = offset;
	unpacker->allowance =
		MIN(ALLOWANCE_MAX, unpacker->allowance + RATIO_MAX * (int64_t)unpacker->piece.size);
	unpacker->may_have_more = unpacker->piece.size;
}

static bool unpack_more(struct unpacker *unpacker, GError **error)
{
	size_t kept = unpacker->end - unpacker->begin;
	ZSTD_outBuffer out = { .dst = unpacker->window, .size = WINDOW_SIZE, .pos = kept };
	size_t status;

	memmove(unpacker->window, unpacker->window + unpacker->begin, kept);
	status = ZSTD_decompressStream(unpacker->zstd, &out, &unpacker->piece);
	if (ZSTD_isError(status))
		return fail_damaged(error, WHAT, unpacker->piece_offset, "zstd says: %s",
				    ZSTD_getErrorName(status));
	unpacker->begin = 0;
	unpacker->end = out.pos;
	unpacker->may_have_more = out.pos == out.size || unpacker->piece.pos < unpacker->piece.size;
	unpacker->allowance -= (int64_t)(out.pos - kept);
	if (unpacker->allowance < 0)
		return fail_damaged(
			error, WHAT, unpacker->piece_offset,
			"it unpacks to more than the limit of %d times its size, or %d MiB",
			RATIO_MAX, ALLOWANCE_MAX >> 20);
	return true;
}

bool unpacker_next(struct unpacker *unpacker, const void **record, GError **error)
{
	for (;;) {
		size_t size = unpacker->end - unpacker->begin;
		struct perf_event_header header;

		if (size >= sizeof(header)) {
			*record = unpacker->window + unpacker->begin;
			memcpy(&header, *record, sizeof(header));
			if (!record_is_plausible(header))
				return fail_implausible(error, WHAT, unpacker->piece_offset,
							header);
			if (header.size <= size) {
				unpacker->begin += header.size;
				return true;
			}
		}
		*record = NULL;
		if (!unpacker->may_have_more)
			return true;
		if (!unpack_more(unpacker, error))
			return false;
	}
}

bool unpacker_is_waiting(const struct unpacker *unpacker)
{
	return unpacker->begin < unpacker->end;
}
