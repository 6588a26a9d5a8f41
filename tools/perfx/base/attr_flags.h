/* SPDX-License-Identifier: GPL-2.0 */
/* The one-bit fields of perf_event_attr that Linux 5.10's header has no names for. */
#ifndef PERFX_BASE_ATTR_FLAGS_H
#define PERFX_BASE_ATTR_FLAGS_H

#include <glib.h>
#include <linux/perf_event.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Each is its position among the bit-fields, which follow read_format. */
enum attr_flag {
	ATTR_BUILD_ID = 34,
	ATTR_INHERIT_THREAD,
	ATTR_REMOVE_ON_EXEC,
	ATTR_SIGTRAP,
};

static inline size_t attr_flag_byte(enum attr_flag flag)
{
	return offsetof(struct perf_event_attr, read_format) + sizeof(uint64_t) + flag / 8;
}

static inline uint8_t attr_flag_mask(enum attr_flag flag)
{
	return G_BYTE_ORDER == G_LITTLE_ENDIAN ? 1 << flag % 8 : 0x80 >> flag % 8;
}

static inline bool attr_flag(const struct perf_event_attr *attr, enum attr_flag flag)
{
	return ((const uint8_t *)attr)[attr_flag_byte(flag)] & attr_flag_mask(flag);
}

static inline void attr_set_flag(struct perf_event_attr *attr, enum attr_flag flag, bool on)
{
	uint8_t *byte = (uint8_t *)attr + attr_flag_byte(flag);

	*byte = on ? *byte | attr_flag_mask(flag) : *byte & ~attr_flag_mask(flag);
}

#endif
