// SPDX-License-Identifier: GPL-2.0
#include "counters/place.h"

#include <errno.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "counters/attempt.h"
#include "counters/listener.h"

struct place {
	struct counters *counters;
	pid_t tid;
	int cpu;
	/* The last group leader that was opened here. */
	const struct event *leader;
	int leader_fd;
	/* By audience: whether it has its listener here. */
	bool *heard;
};

void counters_note(struct counters *counters, char *note)
{
	if (g_ptr_array_find_with_equal_func(counters->notes, note, g_str_equal, NULL))
		g_free(note);
	else
		g_ptr_array_add(counters->notes, note);
}

static int open_as(const struct attempt *attempt, bool listens)
{
	struct perf_event_attr attr = attempt->attr;

	listener_mark(&attr, listens);
	return perf_open(&attr, attempt->pid, attempt->cpu, attempt->group_fd, attempt->flags);
}

/* Either all places have a listener or none has: a bill of some would be too low. */
static int open_once(struct counters *counters, const struct attempt *attempt, bool *listens)
{
	int fd = open_as(attempt, *listens);
	int code = errno;

	if (fd >= 0 || !*listens || counters->state->listening)
		return fd;
	fd = open_as(attempt, false);
	if (fd >= 0) {
		counters->listen_errno = code;
		*listens = false;
	}
	return fd;
}

/* Returns the descriptor, or minus the errno of the last refusal. */
static int negotiate(struct counters *counters, struct attempt *attempt, bool *listens)
{
	for (;;) {
		int fd = open_once(counters, attempt, listens);
		int code = errno;

		if (fd >= 0)
			return fd;
		if (!attempt_concede(attempt, code))
			return -code;
	}
}

/* The members after @index get the first of them as leader or, if @apart, each stand alone. */
static void regroup_after(GPtrArray *events, unsigned int index, bool apart)
{
	const struct event *old = ((struct event *)events->pdata[index])->leader;
	struct event *leader = NULL;

	for (unsigned int i = index + 1; i < events->len; i++) {
		struct event *member = events->pdata[i];

		if (member->leader != old)
			break;
		leader = leader && !apart ? leader : member;
		member->leader = leader;
	}
}

static struct attempt attempt_for(const struct place *place, unsigned int index)
{
	const struct counters *counters = place->counters;
	const struct event_state *state = &counters->state->events[index];
	const struct event *event = counters->plan.events->pdata[index];
	bool leads = event->leader == event;
	struct attempt attempt = {
		.plan = &counters->plan,
		.event = event,
		.attr = event->attr,
		.pid = event->cgroup ? state->cgroup_fd : place->tid,
		.cpu = place->cpu,
		.group_fd = leads ? -1 : place->leader_fd,
		.flags = event->cgroup ? PERF_FLAG_PID_CGROUP : 0,
		.settled = state->settled,
	};

	/* Members run whenever their leader does. */
	attempt.attr.disabled = leads;
	attempt.attr.enable_on_exec = leads && counters->starts_on_exec;
	return attempt;
}

static bool is_gone(const struct place *place, const struct attempt *attempt, int code)
{
	struct perf_event_attr dummy = perf_dummy_attr();
	g_autofree struct cpus *online = NULL;

	if (code == ESRCH)
		return true;
	if (place->cpu < 0 || !refusal_is_lack(code))
		return false;
	/* The event has opened elsewhere. Asking again would race with a CPU that is coming up. */
	if (attempt->settled && code == ENODEV)
		return true;
	if (place->tid == -1)
		return perf_try(&dummy, -1, place->cpu) == ENODEV;
	/* Some PMUs take no task's event for a CPU that they have never seen online. */
	online = cpus_online(NULL);
	return online && !cpus_has(online, place->cpu);
}

static enum place_result handle_refusal(struct place *place, unsigned int index,
					const struct attempt *attempt, int code, GError **error)
{
	struct counters *counters = place->counters;
	struct event *event = counters->plan.events->pdata[index];
	g_autofree char *reason = NULL;

	if (code == EMFILE) {
		descriptors_fail(&counters->state->room, error);
		return PLACE_FAILED;
	}
	if (is_gone(place, attempt, code))
		return PLACE_GONE;
	reason = attempt_explain(attempt, code);
	if (!counters->plan.skip_unsupported || attempt->settled ||
	    !(refusal_is_lack(code) || code == EBUSY)) {
		fail(error, code, "cannot open %s: %s", event->name, reason);
		return PLACE_FAILED;
	}
	event->unsupported = g_steal_pointer(&reason);
	event->busy = code == EBUSY;
	if (event->leader == event)
		regroup_after(counters->plan.events, index, false);
	return PLACE_OPENED;
}

static bool set_up(struct counter *counter, GError **error)
{
	const struct event *event = counter->event;

	if (ioctl(counter->fd, PERF_EVENT_IOC_ID, &counter->id))
		return fail_errno(error, "cannot get the id of %s", event->name);
	if (!event->filter || !ioctl(counter->fd, PERF_EVENT_IOC_SET_FILTER, event->filter))
		return true;
	if (errno != EINVAL)
		return fail_errno(error, "cannot set the filter '%s' on %s", event->filter,
				  event->name);
	return fail(
		error, EINVAL,
		"the kernel rejects the filter '%s' on %s; check its syntax, and its fields against the event's format file in /sys/kernel/tracing/events",
		event->filter, event->name);
}

static enum place_result open_event(struct place *place, unsigned int index, GError **error)
{
	struct counters *counters = place->counters;
	struct event_state *state = &counters->state->events[index];
	struct event *event = counters->plan.events->pdata[index];
	g_autoptr(GPtrArray) notes = g_ptr_array_new_with_free_func(g_free);
	struct attempt attempt = attempt_for(place, index);
	struct counter counter = { event, index, .cpu = place->cpu, .tid = place->tid };

	counter.listens = counters->plan.listen && !counters->listen_errno &&
			  event->leader == event && state->audience >= 0 &&
			  !place->heard[state->audience];
	attempt.notes = notes;
	counter.fd = negotiate(counters, &attempt, &counter.listens);
	if (counter.fd < 0 && event->weak_group && !state->settled &&
	    attempt_opens_alone(&attempt)) {
		regroup_after(counters->plan.events, index - 1, true);
		attempt = attempt_for(place, index);
		attempt.notes = notes;
		counter.fd = negotiate(counters, &attempt, &counter.listens);
	}
	if (counter.fd < 0)
		return handle_refusal(place, index, &attempt, -counter.fd, error);

	attempt_commit(&attempt, event);
	for (unsigned int i = 0; i < notes->len; i++)
		counters_note(counters, g_strdup(notes->pdata[i]));
	state->settled = true;
	if (counter.listens)
		place->heard[state->audience] = counters->state->listening = true;
	g_ptr_array_add(counters->all, g_memdup2(&counter, sizeof(counter)));
	if (event->leader == event) {
		place->leader = event;
		place->leader_fd = counter.fd;
	}
	return set_up(counters->all->pdata[counters->all->len - 1], error) ? PLACE_OPENED
									   : PLACE_FAILED;
}

static bool belongs(const struct place *place, const struct event *event)
{
	if (event->unsupported || event->tool)
		return false;
	if (event->cpus && place->cpu >= 0 && !cpus_has(event->cpus, place->cpu))
		return false;
	return event->leader == event || event->leader == place->leader;
}

enum place_result place_open(struct counters *counters, pid_t tid, int cpu, GError **error)
{
	GPtrArray *events = counters->plan.events;
	g_autofree bool *heard = g_new0(bool, events->len);
	struct place place = { counters, tid, cpu, .heard = heard };
	enum place_result result = PLACE_OPENED;
	unsigned int before = counters->all->len;

	for (unsigned int i = 0; i < events->len && result == PLACE_OPENED; i++) {
		const struct event *event = events->pdata[i];

		if (event->tool && event->leader == event)
			regroup_after(events, i, false);
		if (belongs(&place, event))
			result = open_event(&place, i, error);
	}
	if (result != PLACE_OPENED)
		g_ptr_array_set_size(counters->all, (int)before);
	return result;
}
