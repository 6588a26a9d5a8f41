/* SPDX-License-Identifier: GPL-2.0 */
/* The records of a recording, unpacked, in file order. Internal to the reader. */
#ifndef PERFX_PERFDATA_STREAM_H
#define PERFX_PERFDATA_STREAM_H

#include "perfdata/input.h"
#include "perfdata/recording.h"

struct stream {
	struct input input;
	struct recording recording;
	/* Where the header says that the records end, or UINT64_MAX. */
	uint64_t end;
	/* The writer never came back to the header. */
	bool unfinished;
	bool end_mark_seen;
	/* Features that came with the header, which copies among the records do not replace. */
	uint64_t header_features;
	GByteArray *feature_pieces;

	struct unpacker *unpacker;
	bool unpacking;
	/* Of the last record from the file itself. */
	uint64_t offset;
	/* Aligned room for one record. */
	struct perf_event_header *aligned;

	/* Why the recording is not whole, or NULL. */
	char *incomplete;
	/* The first damage found. Records can be read in spite of a damaged feature. */
	GError *damage;
};

/* Reads the header. The stream owns @fd, and needs stream_clear(), even if this fails. */
bool stream_init(struct stream *stream, int fd, GError **error);
void stream_clear(struct stream *stream);

/*
 * The next record, or NULL at the end or at damage. Kernel records may be unaligned. What a tool
 * record says about the recording has been taken in.
 */
const void *stream_next(struct stream *stream);

/* Each keeps only the first that it is given. stream_damaged() takes @error over. */
void stream_damaged(struct stream *stream, GError *error);
void stream_incomplete(struct stream *stream, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* Leaves the input at the first record. */
bool stream_read_header(struct stream *stream, GError **error);

#endif
