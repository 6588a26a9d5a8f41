// SPDX-License-Identifier: GPL-2.0
#include "probes/window_budget.h"

#include "base/clock.h"

#include <math.h>

#define FULL_CREDIT_NS (8.0 * NS_PER_MS)
#define CREDIT_SHARE 0.005
/* A pass takes up to this many instructions. A real CPU runs more than one in a nanosecond. */
#define PASS_NS 1300

struct window_budget window_budget_new(uint64_t now)
{
	return (struct window_budget){ WINDOW_OPEN, FULL_CREDIT_NS, now };
}

void window_budget_update(struct window_budget *budget, uint64_t now, uint64_t passes,
			  uint64_t cpu_ns)
{
	double earned_ns = CREDIT_SHARE * (double)(now - budget->updated_at);

	budget->credit_ns =
		fmin(budget->credit_ns + earned_ns - (double)(passes * PASS_NS + cpu_ns),
		     FULL_CREDIT_NS);
	budget->updated_at = now;
	if (budget->state == WINDOW_CLOSED) {
		if (budget->credit_ns >= FULL_CREDIT_NS)
			budget->state = WINDOW_OPEN;
	} else if (budget->credit_ns > FULL_CREDIT_NS / 2) {
		budget->state = WINDOW_OPEN;
	} else if (passes && (budget->state == WINDOW_OPEN || budget->credit_ns <= 0)) {
		/* So a window never closes before it has been closing for some passes. */
		budget->state++;
	}
}

int window_budget_wait_ms(const struct window_budget *budget)
{
	if (budget->state != WINDOW_CLOSED)
		return -1;
	return (int)ceil((FULL_CREDIT_NS - budget->credit_ns) / CREDIT_SHARE / NS_PER_MS) + 1;
}
