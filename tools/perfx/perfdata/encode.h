/* SPDX-License-Identifier: GPL-2.0 */
/* Builds records and feature bodies in memory, in this machine's byte order. */
#ifndef PERFX_PERFDATA_ENCODE_H
#define PERFX_PERFDATA_ENCODE_H

#include "perfdata/format.h"

#include <glib.h>

void put_bytes(GByteArray *out, const void *bytes, size_t size);
void put_zeros(GByteArray *out, size_t size);
void put_u32(GByteArray *out, uint32_t value);
void put_u64(GByteArray *out, uint64_t value);
/* Appends @text and at least one NUL, up to a multiple of @align bytes. */
void put_text(GByteArray *out, const char *text, size_t align);
/* Appends a string as header features store it: its padded length, and then the text. */
void put_string(GByteArray *out, const char *text);

/* Appends a header, and returns what put_record_end() needs to pad the record and set its size. */
size_t put_record_begin(GByteArray *out, uint32_t type, uint16_t misc);
void put_record_end(GByteArray *out, size_t begin);

#endif
