/* SPDX-License-Identifier: GPL-2.0 */
/* One line on stderr that follows a long read. Only a terminal gets it. */
#ifndef PERFX_RENDER_PROGRESS_H
#define PERFX_RENDER_PROGRESS_H

#include <stdbool.h>
#include <stdint.h>

struct progress {
	uint64_t started, next_at;
	bool shown;
};

/* False if stderr is no terminal. */
bool progress_start(struct progress *progress);
/* Cheap. @share is from 0 to 1, or negative if the end is not known. */
void progress_update(void *progress, double share);
/* Takes the line away. */
void progress_end(struct progress *progress);

#endif
