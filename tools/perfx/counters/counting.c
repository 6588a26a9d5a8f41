// SPDX-License-Identifier: GPL-2.0
/* Counters once they are open: starting, stopping and reading them, and CPUs that come and go. */
#include "counters/counters.h"

#include <errno.h>
#include <math.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "counters/open_events.h"

/* The kernel refuses a group whose counts would not fit in this. */
#define READ_SIZE_MAX 16384

static bool switch_from(struct counters *counters, unsigned int first, bool on, GError **error)
{
	unsigned int count = counters->all->len;

	/* A listener is the first in its place: it starts before the others, and stops after. */
	for (unsigned int i = first; i < count; i++) {
		const struct counter *counter = counters->all->pdata[on ? i : count - 1 - i];

		if (counter->event->leader == counter->event && !counter->retired &&
		    ioctl(counter->fd, on ? PERF_EVENT_IOC_ENABLE : PERF_EVENT_IOC_DISABLE, 0))
			return fail_errno(error, "cannot %s %s", on ? "start" : "stop",
					  counter->event->name);
	}
	counters->enabled = on;
	return true;
}

bool counters_enable(struct counters *counters, GError **error)
{
	return switch_from(counters, 0, true, error);
}

bool counters_disable(struct counters *counters, GError **error)
{
	return switch_from(counters, 0, false, error);
}

/*
 * Tells a CPU's spells online apart, even if it left and came back between two
 * looks: the kernel makes this directory anew, with a new inode, each time.
 */
static uint64_t hotplug_generation(const struct cpus *online, int cpu)
{
	char path[64];
	struct stat status;

	if (!cpus_has(online, cpu))
		return 0;
	g_snprintf(path, sizeof(path), "/sys/devices/system/cpu/cpu%d/topology", cpu);
	return stat(path, &status) ? 1 : status.st_ino;
}

static void retire(struct counters *counters, int cpu)
{
	for (unsigned int i = 0; i < counters->all->len; i++) {
		struct counter *counter = counters->all->pdata[i];

		counter->retired |= counter->cpu == cpu;
	}
}

static void report_change(GArray *changes, int cpu, bool online)
{
	struct cpu_change change = { cpu, online };

	if (changes)
		g_array_append_val(changes, change);
}

bool counters_follow_cpus(struct counters *counters, GArray *changes, GError **error)
{
	struct counters_state *state = counters->state;
	unsigned int before = counters->all->len;
	g_autofree struct cpus *online = NULL;

	if (!state->hotplug_generations)
		return true;
	online = cpus_online(error);
	if (!online)
		return false;
	for (unsigned int i = 0; i < state->cpus->count; i++) {
		int cpu = state->cpus->cpu[i];
		uint64_t generation = hotplug_generation(online, cpu);
		enum open_result result;

		if (generation == state->hotplug_generations[i])
			continue;
		if (state->hotplug_generations[i]) {
			retire(counters, cpu);
			report_change(changes, cpu, false);
		}
		result = generation ? open_events(counters, -1, cpu, error) : OPEN_GONE;
		state->hotplug_generations[i] = result == OPEN_DONE ? generation : 0;
		if (result == OPEN_FAILED)
			return false;
		if (result == OPEN_DONE)
			report_change(changes, cpu, true);
	}
	return !counters->enabled || switch_from(counters, before, true, error);
}

/* A group reads as: members, the two times, then for each its value, id and lost samples. */
static uint64_t value_in_group(const struct counter *counter, const uint64_t *words, size_t count)
{
	uint64_t format = counter->event->attr.read_format;
	size_t stride = 1 + !!(format & PERF_FORMAT_ID) + !!(format & PERF_FORMAT_LOST);

	for (size_t at = 3; format & PERF_FORMAT_ID && at + stride <= count; at += stride) {
		if (words[at + 1] == counter->id)
			return words[at];
	}
	return words[3];
}

bool counter_read(const struct counter *counter, struct count *count, GError **error)
{
	uint64_t words[READ_SIZE_MAX / sizeof(uint64_t)];
	uint64_t format = counter->event->attr.read_format;
	ssize_t size;

	*count = (struct count){ 0 };
	if ((format & COUNTER_READ_FORMAT) != COUNTER_READ_FORMAT)
		return fail(error, EINVAL, "%s was opened without its times", counter->event->name);
	size = read(counter->fd, words, sizeof(words));
	if (size < 0)
		return fail_errno(error, "cannot read %s", counter->event->name);
	if (size)
		*count = (struct count){ words[0], words[1], words[2] };
	if (size && format & PERF_FORMAT_GROUP)
		count->value = value_in_group(counter, words, (size_t)size / sizeof(*words));
	return true;
}

double count_scaled(const struct count *count)
{
	if (!count->running_ns)
		return NAN;
	if (count->running_ns >= count->enabled_ns)
		return (double)count->value;
	return (double)count->value * (double)count->enabled_ns / (double)count->running_ns;
}
