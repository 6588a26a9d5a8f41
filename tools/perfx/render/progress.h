/* SPDX-License-Identifier: GPL-2.0 */
/* A line on stderr that shows the progress of a long read. It is printed only to a terminal. */
#ifndef PERFX_RENDER_PROGRESS_H
#define PERFX_RENDER_PROGRESS_H

#include <stdbool.h>
#include <stdint.h>

struct progress {
	uint64_t started, next_at;
	bool shown;
};

/* Returns false if stderr is not a terminal. */
bool progress_start(struct progress *progress);
/* May be called often. @share is from 0 to 1, or negative if the end is not known. */
void progress_update(void *progress, double share);
/* Erases the line. */
void progress_end(struct progress *progress);

#endif
