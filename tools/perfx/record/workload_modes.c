// SPDX-License-Identifier: GPL-2.0
#include "record/workload_modes.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/sysfs.h"
#include "events/event.h"

/* Where utime is among the fields of /proc/PID/stat that follow the name. stime is next. */
#define UTIME_FIELD 12

bool modes_are_wanted(const GPtrArray *events)
{
	for (unsigned int i = 0; i < events->len; i++) {
		if (event_is_cycles_of_one_mode(&((const struct event *)events->pdata[i])->attr))
			return true;
	}
	return false;
}

static bool add_tasks(const GArray *tasks, bool threads, struct mode_times *times)
{
	uint64_t tick_ns = NS_PER_S / (uint64_t)sysconf(_SC_CLK_TCK);

	for (unsigned int i = 0; tasks && i < tasks->len; i++) {
		pid_t task = g_array_index(tasks, pid_t, i);
		g_autofree char *text = threads ? sysfs_text("/proc/%d/task/%d/stat", task, task)
						: sysfs_text("/proc/%d/stat", task);
		const char *name_end = text ? strrchr(text, ')') : NULL;
		g_auto(GStrv) fields = g_strsplit(name_end ?: "", " ", -1);

		if (g_strv_length(fields) <= UTIME_FIELD + 1)
			return false;
		times->user_ns += strtoull(fields[UTIME_FIELD], NULL, 10) * tick_ns;
		times->system_ns += strtoull(fields[UTIME_FIELD + 1], NULL, 10) * tick_ns;
	}
	return true;
}

bool modes_of_target(const struct target *target, struct mode_times *times)
{
	*times = (struct mode_times){ 0 };
	return add_tasks(target->pids, false, times) && add_tasks(target->tids, true, times);
}

struct mode_times modes_of_command(const struct workload_result *result)
{
	return (struct mode_times){ timeval_ns(result->usage.ru_utime),
				    timeval_ns(result->usage.ru_stime) };
}
