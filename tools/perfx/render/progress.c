// SPDX-License-Identifier: GPL-2.0
#include "render/progress.h"

#include <stdio.h>
#include <unistd.h>

#include "base/clock.h"

#define QUIET_START_NS (300 * NS_PER_MS)
#define REDRAW_NS (100 * NS_PER_MS)
#define CLEAR_LINE "\r\033[K"

bool progress_start(struct progress *progress)
{
	uint64_t now = monotonic_ns();

	*progress = (struct progress){ .started = now, .next_at = now + QUIET_START_NS };
	return isatty(STDERR_FILENO);
}

void progress_update(void *data, double share)
{
	struct progress *progress = data;
	uint64_t now = monotonic_ns();

	if (now < progress->next_at)
		return;
	progress->next_at = now + REDRAW_NS;
	progress->shown = true;
	if (share < 0)
		fprintf(stderr, CLEAR_LINE "perfx: reading, %d s so far",
			(int)((now - progress->started) / NS_PER_S));
	else
		fprintf(stderr, CLEAR_LINE "perfx: reading, %d%%", (int)(100 * share));
}

void progress_end(struct progress *progress)
{
	if (progress->shown)
		fputs(CLEAR_LINE, stderr);
	progress->shown = false;
}
