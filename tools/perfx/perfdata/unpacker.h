/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Decompresses records. The compressed records of a file hold pieces of one zstd stream, cut
 * anywhere. This turns the pieces back into records, one buffer at a time.
 */
#ifndef PERFX_PERFDATA_UNPACKER_H
#define PERFX_PERFDATA_UNPACKER_H

#include "base/cursor.h"

struct unpacker;

struct unpacker *unpacker_new(void);
void unpacker_free(struct unpacker *unpacker);

/* The bytes of @piece must last until unpacker_next() has run out of records. */
void unpacker_feed(struct unpacker *unpacker, struct cursor piece, uint64_t offset);

/*
 * Sets *@record to the next whole record, unaligned, or to NULL if it needs another piece. Fails if
 * the stream is damaged, or expands more than any real recording does.
 */
bool unpacker_next(struct unpacker *unpacker, const void **record, GError **error);

/* Returns whether it holds the beginning of a record whose end has not arrived. */
bool unpacker_is_waiting(const struct unpacker *unpacker);

#endif
