// SPDX-License-Identifier: GPL-2.0
#include "events/topdown.h"

/* The umask and the event number, of which the latter is 0 for all of these. */
#define EVENT_AND_UMASK 0xffff
#define SLOTS 0x0400
#define FIRST_METRIC 0x8000
/* The metrics' umasks are 0x80 to 0x87. */
#define METRIC_NUMBER 0x0700

enum topdown_role topdown_role_of(const struct perf_event_attr *attr)
{
	uint64_t code = attr->config & EVENT_AND_UMASK;

	if (code == SLOTS)
		return TOPDOWN_SLOTS;
	return (code & ~METRIC_NUMBER) == FIRST_METRIC ? TOPDOWN_METRIC : TOPDOWN_NONE;
}

bool topdown_is_on(const GPtrArray *pmus, uint32_t type)
{
	for (unsigned int i = 0; i < pmus->len; i++) {
		const struct pmu *pmu = pmus->pdata[i];
		g_autofree char *slots =
			pmu->core && pmu->type == type ? pmu_find_alias(pmu, "slots") : NULL;

		if (slots)
			return true;
	}
	return false;
}

/* The leader's counter decides for the whole group in which modes it counts. */
static bool can_share_slots(const struct event *a, const struct event *b)
{
	return a->topdown && b->topdown && a->attr.type == b->attr.type &&
	       a->attr.exclude_user == b->attr.exclude_user &&
	       a->attr.exclude_kernel == b->attr.exclude_kernel && !g_strcmp0(a->cgroup, b->cgroup);
}

static struct event *find_role(const GPtrArray *group, enum topdown_role role)
{
	for (unsigned int i = 0; i < group->len; i++) {
		if (((struct event *)group->pdata[i])->topdown == role)
			return group->pdata[i];
	}
	return NULL;
}

static bool stands_alone(const GPtrArray *events, unsigned int index)
{
	const struct event *event = events->pdata[index];
	const struct event *next = index + 1 < events->len ? events->pdata[index + 1] : NULL;

	return event->leader == event && (!next || next->leader != event);
}

/* Moves the event at @first to @group, with its members or with the topdown events that suit it. */
static void take_group(GPtrArray *events, unsigned int first, GPtrArray *group)
{
	bool alone = stands_alone(events, first);
	struct event *leader = g_steal_pointer(&events->pdata[first]);

	g_ptr_array_add(group, leader);
	for (unsigned int i = first + 1; i < events->len && (!alone || leader->topdown); i++) {
		const struct event *event = events->pdata[i];

		if (!alone && (!event || event->leader != leader))
			break;
		if (!alone ||
		    (event && stands_alone(events, i) && can_share_slots(leader, event) &&
		     (event->topdown == TOPDOWN_METRIC || !find_role(group, TOPDOWN_SLOTS))))
			g_ptr_array_add(group, g_steal_pointer(&events->pdata[i]));
	}
}

static struct event *add_slots(GPtrArray *events, const struct event *metric)
{
	struct event *slots = events_add_copy(events, metric);

	g_free(slots->name);
	slots->name = metric->pmu ? g_strdup_printf("%s/slots/", metric->pmu) : g_strdup("slots");
	slots->name_given = slots->name_has_modifiers = false;
	if (metric->attr.exclude_user != metric->attr.exclude_kernel)
		event_name_modifiers(slots, metric->attr.exclude_user ? "k" : "u");
	slots->attr.config = SLOTS;
	slots->topdown = TOPDOWN_SLOTS;
	return slots;
}

static void add_members(GPtrArray *events, const GPtrArray *group, struct event *slots,
			bool metrics)
{
	for (unsigned int i = 0; i < group->len; i++) {
		struct event *member = group->pdata[i];

		if (slots)
			event_join(member, slots);
		if (member != slots && (member->topdown == TOPDOWN_METRIC) == metrics)
			g_ptr_array_add(events, member);
	}
}

static void add_group(GPtrArray *events, const GPtrArray *group)
{
	const struct event *metric = find_role(group, TOPDOWN_METRIC);
	struct event *slots = metric ? find_role(group, TOPDOWN_SLOTS) : NULL;

	if (slots)
		g_ptr_array_add(events, slots);
	else if (metric)
		slots = add_slots(events, metric);
	/* The metrics come first, since they stay with slots if a weak group is dissolved. */
	add_members(events, group, slots, true);
	add_members(events, group, slots, false);
}

void topdown_regroup(GPtrArray *events)
{
	g_autoptr(GPtrArray) written = g_ptr_array_new();

	for (unsigned int i = 0; i < events->len; i++)
		g_ptr_array_add(written, g_steal_pointer(&events->pdata[i]));
	g_ptr_array_set_size(events, 0);
	for (unsigned int i = 0; i < written->len; i++) {
		g_autoptr(GPtrArray) group = g_ptr_array_new();

		if (written->pdata[i])
			take_group(written, i, group);
		add_group(events, group);
	}
}
