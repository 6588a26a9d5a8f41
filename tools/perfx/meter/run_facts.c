// SPDX-License-Identifier: GPL-2.0
#include "meter/run_facts.h"

#include "base/clock.h"
#include "counters/scopes.h"
#include "ledger/bill.h"
#include "meter/event_facts.h"
#include "os/access.h"

#include <sys/resource.h>

void run_facts(const struct counters *counters, const struct counter *listener,
	       struct run_note *run)
{
	const struct target *target = counters->plan.target;

	run->scope = SCOPE_TASKS;
	if (target && target_is_cpus(target))
		run->scope = scopes_are_whole_cpus(counters) ? SCOPE_CPUS : SCOPE_CGROUPS;
	run->flags = target && target_is_attached(target) ? RUN_ATTACHED : 0;
	if (listener && !listener->event->attr.inherit)
		run->flags |= RUN_NOT_INHERITED;
	run->ceiling_hz = rate_ceiling();
	run->nr_cpus = counted_cpus(counters, NULL);
}

uint64_t events_per_fork(const struct counters *counters, const struct run_note *run)
{
	const struct target *target = counters->plan.target;

	if (run->scope != SCOPE_TASKS || !target || target->no_inherit)
		return 0;
	return counters->plan.events->len * MAX(run->nr_cpus, 1);
}

bool covers_command(const struct counters *counters)
{
	for (guint i = 0; counters->starts_on_exec && i < counters->all->len; i++) {
		const struct counter *counter = counters->all->pdata[i];

		if (counter->stands_for_scope)
			return counter->event->attr.inherit && !counter->event->cpus;
	}
	return false;
}

uint64_t rate_ceiling(void)
{
	uint64_t hz = access_rate_ceiling();

	return hz == UINT64_MAX ? 0 : hz;
}

struct children_usage children_usage(void)
{
	struct rusage usage = { 0 };

	getrusage(RUSAGE_CHILDREN, &usage);
	return (struct children_usage){ timeval_ns(usage.ru_utime) + timeval_ns(usage.ru_stime),
					usage.ru_nvcsw + usage.ru_nivcsw };
}
