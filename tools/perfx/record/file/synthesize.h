/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The records that the kernel would have written, had the recording begun
 * before all that is running now. Their time is 0, so they sort first.
 */
#ifndef PERFX_RECORD_FILE_SYNTHESIZE_H
#define PERFX_RECORD_FILE_SYNTHESIZE_H

#include "symbols/mapped_file.h"

#include <linux/perf_event.h>
#include <sys/types.h>

struct synthesizer {
	/* The attr of the side-band event, which says which records are wanted. */
	const struct perf_event_attr *attr;
	/* The records are appended here. */
	GByteArray *out;
};

/* Its threads' names and its mappings. False if it has gone. */
bool synthesize_process(const struct synthesizer *synthesizer, pid_t pid);
/* Only the name of a thread. */
bool synthesize_thread(const struct synthesizer *synthesizer, pid_t tid);
/* @maps holds struct mapped_file. */
void synthesize_kernel(const struct synthesizer *synthesizer, const GArray *maps);
void synthesize_cgroups(const struct synthesizer *synthesizer);
/* A loss on @cpu that the kernel has counted, and had no room to tell. This one has a time. */
void synthesize_loss(const struct synthesizer *synthesizer, uint64_t id, uint64_t count, int cpu,
		     uint64_t time);

#endif
