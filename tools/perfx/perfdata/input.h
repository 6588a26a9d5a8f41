/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A window on a file or a stream. It reads, and does not map, so that memory stays flat and a
 * file that shrinks meanwhile cannot raise SIGBUS.
 */
#ifndef PERFX_PERFDATA_INPUT_H
#define PERFX_PERFDATA_INPUT_H

#include <stdint.h>
#include <time.h>

#include "base/error.h"

/* Holds any record, and stays in the CPU's cache. */
#define INPUT_WINDOW ((size_t)128 << 10)

struct input {
	int fd;
	bool seekable;
	/* When it was opened; 0 for a stream. */
	uint64_t file_size;
	struct timespec modified_at;
	/* The bytes at hand, and the offset of the first. */
	const uint8_t *at;
	size_t size;
	uint64_t offset;
	uint8_t *window;
};

/* Owns @fd even if it fails. */
bool input_init(struct input *input, int fd, GError **error);
void input_clear(struct input *input);

/* Reads until @size bytes, at most INPUT_WINDOW, are at hand, or the input has ended. */
bool input_fill(struct input *input, size_t size, GError **error);

/* Steps over bytes that are at hand. */
static inline void input_advance(struct input *input, size_t size)
{
	input->at += size;
	input->size -= size;
	input->offset += size;
}

/* Steps over @size bytes, or to the end, appending them to @copy unless that is NULL. */
bool input_pass(struct input *input, uint64_t size, GByteArray *copy, GError **error);

/* Only if seekable. */
bool input_seek(struct input *input, uint64_t offset, GError **error);

/* Makes a stream of which nothing was consumed seekable, by way of a nameless temporary file. */
bool input_spool(struct input *input, GError **error);

#endif
