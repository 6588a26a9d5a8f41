/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Buffered input from a file or a stream. It uses read() and not mmap(), so that memory stays flat
 * and a file that shrinks meanwhile cannot raise SIGBUS. Reaching the end is not an error; a
 * function returns false only if a system call fails.
 */
#ifndef PERFX_PERFDATA_INPUT_H
#define PERFX_PERFDATA_INPUT_H

#include <stdint.h>
#include <time.h>

#include "base/error.h"

/* The buffer holds any record, and is small enough to stay in the CPU's cache. */
#define INPUT_WINDOW ((size_t)128 << 10)

struct input {
	int fd;
	/* In place of @fd: bytes that a writer adds to. They are removed once all have been read.
	 */
	GByteArray *memory;
	size_t memory_read;
	bool seekable;
	/* The file's size and time when it was opened; 0 for a stream. */
	uint64_t file_size;
	struct timespec modified_at;
	/* The buffered bytes that are not yet consumed, and the file offset of the first. */
	const uint8_t *at;
	size_t size;
	uint64_t offset;
	uint8_t *window;
};

/* Takes ownership of @fd, even if it fails. */
bool input_init(struct input *input, int fd, GError **error);
/* @memory is borrowed. */
void input_init_memory(struct input *input, GByteArray *memory);
/* Returns whether all that has been written to the memory so far is consumed. */
static inline bool input_is_waiting(const struct input *input)
{
	return input->memory && !input->memory->len && !input->size;
}

void input_clear(struct input *input);

/* Reads until @size bytes, at most INPUT_WINDOW, are buffered, or the input has ended. */
bool input_fill(struct input *input, size_t size, GError **error);

/* Consumes bytes that are already buffered. */
static inline void input_advance(struct input *input, size_t size)
{
	input->at += size;
	input->size -= size;
	input->offset += size;
}

/* Steps over @size bytes, or to the end, appending them to @copy unless that is NULL. */
bool input_pass(struct input *input, uint64_t size, GByteArray *copy, GError **error);

/* The input must be seekable. */
bool input_seek(struct input *input, uint64_t offset, GError **error);

/* Makes a stream seekable, by copying it to an unnamed temporary file. Consume nothing before. */
bool input_spool(struct input *input, GError **error);

#endif
