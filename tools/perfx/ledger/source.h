/* SPDX-License-Identifier: GPL-2.0 */
/* Where the kernel's figures come from. Documentation/bill.md compares the sources. */
#ifndef PERFX_LEDGER_SOURCE_H
#define PERFX_LEDGER_SOURCE_H

/* These numbers are stored in recordings. */
enum overhead_source {
	/* In an option, the best that works. In a recording, that it does not say. */
	OVERHEAD_ANY,
	OVERHEAD_SERIES,
	OVERHEAD_BPF,
	OVERHEAD_NONE,
};

static inline const char *overhead_source_name(enum overhead_source source)
{
	if (source == OVERHEAD_SERIES)
		return "series";
	return source == OVERHEAD_BPF ? "bpf" : "none";
}

#endif
