// SPDX-License-Identifier: GPL-2.0
#include "meter/sample_clock.h"

#include "base/clock.h"
#include "counters/listener.h"
#include "counters/perf_clock.h"

struct sample_clock sample_clock_of(const struct counters *counters, const struct counter *listener,
				    bool has_samples)
{
	const struct event *event = counters->plan.events->pdata[0];
	struct overhead_totals totals;

	if (event->attr.use_clockid)
		return (struct sample_clock){ event->attr.clockid, 0 };
	/* The kernel's own perf clock cannot be read from here, but a listener tells its time. */
	if (listener && listener_read(listener->fd, -1, &totals, NULL))
		return (struct sample_clock){ CLOCK_MONOTONIC, totals.time - monotonic_ns() };
	return (struct sample_clock){ CLOCK_MONOTONIC, has_samples ? perf_clock_offset() : 0 };
}

uint64_t sample_clock_now(const struct sample_clock *clock)
{
	return clock_ns(clock->id) + clock->offset;
}
