/* SPDX-License-Identifier: GPL-2.0 */
/* GNU build IDs, by which a file is matched with a recording. */
#ifndef PERFX_SYMBOLS_BUILD_ID_H
#define PERFX_SYMBOLS_BUILD_ID_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define BUILD_ID_MAX 20

struct build_id {
	uint8_t size; /* 0 if there is none */
	uint8_t bytes[BUILD_ID_MAX];
};

struct build_id_text {
	char text[2 * BUILD_ID_MAX + 1];
};

/* A longer ID is cut to BUILD_ID_MAX bytes, as perf cuts it. */
struct build_id build_id_from_bytes(const void *bytes, size_t size);
/* Reads a file of raw ELF notes, such as /sys/kernel/notes. The ID is empty if that fails. */
struct build_id build_id_from_notes_file(const char *path);
/* Returns false if either ID is empty. The zeros that older perf padded IDs with are ignored. */
bool build_id_matches(const struct build_id *a, const struct build_id *b);
struct build_id_text build_id_text(const struct build_id *id);

#endif
