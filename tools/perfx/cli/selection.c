// SPDX-License-Identifier: GPL-2.0
#include "cli/selection.h"

#include <errno.h>
#include <string.h>

#include "base/clock.h"
#include "base/parse.h"
#include "events/parse.h"

bool option_event(void *value, const char *text, GError **error)
{
	struct selection *selection = value;

	if (!selection->events)
		selection->events = events_new();
	selection->last_events = selection->events->len;
	if (selection->cgroups && !selection->cgroup_events)
		selection->cgroup_events = selection->events->len;
	if (events_parse(selection->events, text, NULL, error))
		return true;
	if (g_str_has_suffix(text, ",")) {
		g_clear_error(error);
		fail(error, EINVAL, "'%s' ends in a comma; write the list without spaces", text);
	}
	return false;
}

bool option_filter(void *value, const char *text, GError **error)
{
	struct selection *selection = value;
	bool applied = false;

	for (unsigned int i = selection->last_events;
	     selection->events && i < selection->events->len; i++) {
		struct event *event = selection->events->pdata[i];
		g_autofree char *earlier = NULL;

		if (event->attr.type != PERF_TYPE_TRACEPOINT)
			continue;
		earlier = event->filter;
		event->filter =
			earlier ? g_strdup_printf("(%s) && (%s)", earlier, text) : g_strdup(text);
		applied = true;
	}
	return applied || fail(error, EINVAL, "it must follow an -e that names a tracepoint");
}

bool option_cgroups(void *value, const char *text, GError **error)
{
	struct selection *selection = value;

	if (!text[strspn(text, ", ")])
		return fail(error, EINVAL, "it names no cgroup");
	if (selection->cgroups)
		g_string_append_printf(selection->cgroups, ",%s", text);
	else
		selection->cgroups = g_string_new(text);
	selection->cgroup_events = 0;
	selection->target.cgroups = true;
	return true;
}

/* Blanks separate too, so that -p "$(pidof NAME)" works. */
bool option_tasks(void *value, const char *text, GError **error)
{
	g_auto(GStrv) items = g_strsplit_set(text, ", \t\r\n", -1);
	GArray **tasks = value;
	bool some = false;

	if (!*tasks)
		*tasks = g_array_new(false, false, sizeof(pid_t));
	for (char **item = items; *item; item++) {
		guint64 number;
		pid_t task;

		if (!**item)
			continue;
		if (!g_ascii_string_to_unsigned(*item, 10, 1, INT32_MAX, &number, NULL))
			return fail(
				error, EINVAL,
				"'%s' is not a process or thread ID; 'pgrep -d, NAME' finds them",
				*item);
		task = (pid_t)number;
		g_array_append_val(*tasks, task);
		some = true;
	}
	return some || fail(error, EINVAL, "the list is empty");
}

bool option_delay(void *value, const char *text, GError **error)
{
	struct target *target = value;

	target->starts_paused = !strcmp(text, "-1");
	return parse_duration(target->starts_paused ? "0" : text, NS_PER_MS, &target->delay_ns,
			      error);
}

static bool is_event(const char *text)
{
	g_autoptr(GPtrArray) events = events_new();

	return events_parse(events, text, NULL, NULL);
}

static bool is_call_graph(const char *word)
{
	return !strcmp(word, "fp") || !strcmp(word, "dwarf") || !strcmp(word, "lbr") ||
	       g_str_has_prefix(word, "dwarf,");
}

static bool check_command(const struct selection *selection, const char *word, GError **error)
{
	g_autofree char *program = g_find_program_in_path(word);
	const GPtrArray *events = selection->events;
	g_autoptr(GString) list = g_string_new(NULL);

	if (program)
		return true;
	if (is_call_graph(word))
		return fail(error, EINVAL, "'%s' is not a command; did you mean '--call-graph %s'?",
			    word, word);
	if (!is_event(word))
		return true;
	for (unsigned int i = selection->last_events; events && i < events->len; i++)
		g_string_append_printf(list, "%s,", ((struct event *)events->pdata[i])->name);
	return fail(error, EINVAL, "'%s' is an event, not a command; did you mean '-e %s%s'?", word,
		    list->str, word);
}

static void repeat_for_each_cgroup(struct selection *selection, char **names)
{
	g_autoptr(GPtrArray) originals = g_steal_pointer(&selection->events);

	selection->events = events_new();
	for (char **name = names; *name; name++) {
		GPtrArray *copies = events_copy(originals);

		for (unsigned int i = 0; **name && i < copies->len; i++)
			((struct event *)copies->pdata[i])->cgroup = g_strdup(*name);
		g_ptr_array_extend_and_steal(selection->events, copies);
	}
}

static bool assign_cgroups(struct selection *selection, bool events_given, GError **error)
{
	g_auto(GStrv) names = g_strsplit(selection->cgroups->str, ",", -1);
	unsigned int count = g_strv_length(names);
	GPtrArray *events = selection->events;

	g_assert(events);
	for (char **name = names; *name; name++)
		g_strstrip(*name);
	if ((count == 1 && !selection->cgroup_events) || events->len == 1 || !events_given) {
		repeat_for_each_cgroup(selection, names);
		return true;
	}
	if (count > events->len)
		return fail(error, EINVAL, "-G names %u cgroups for %u events", count, events->len);
	for (unsigned int i = 0; i < events->len; i++) {
		struct event *event = events->pdata[i];
		const char *name = count == 1 && i < selection->cgroup_events
					   ? names[0]
					   : names[MIN(i, count)];

		if (name && *name)
			event->cgroup = g_strdup(name);
		if (g_strcmp0(event->cgroup, event->leader->cgroup) != 0)
			return fail(error, EINVAL, "%s must be in the same cgroup as its group",
				    event->name);
	}
	return true;
}

static bool only_uncore(const GPtrArray *events)
{
	for (unsigned int i = 0; i < events->len; i++) {
		if (!((const struct event *)events->pdata[i])->uncore)
			return false;
	}
	return events->len;
}

bool selection_resolve(struct selection *selection, const char *default_events, char **command,
		       GError **error)
{
	bool has_command = command && *command;
	bool events_given = selection->events;

	if (has_command && !check_command(selection, *command, error))
		return false;
	if (!events_given) {
		selection->events = events_new();
		if (!events_parse(selection->events, default_events, NULL, error))
			return false;
	}
	if (selection->cgroups && !assign_cgroups(selection, events_given, error))
		return false;
	/* Uncore events cannot follow a command. If there are no others, measure all CPUs. */
	return target_resolve(&selection->target, has_command && !only_uncore(selection->events),
			      error);
}

void selection_clear(struct selection *selection)
{
	g_clear_pointer(&selection->events, g_ptr_array_unref);
	if (selection->cgroups)
		g_string_free(g_steal_pointer(&selection->cgroups), true);
	target_clear(&selection->target);
}
