// SPDX-License-Identifier: GPL-2.0
#include "counters/scopes.h"

#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>

#include "counters/counters_state.h"
#include "os/cgroup.h"

static struct run_cgroup *cgroup_of(const struct counters *counters, unsigned int scope)
{
	return &g_array_index(counters->state->cgroups, struct run_cgroup, scope - 1);
}

static bool is_below(const char *inner, const char *outer)
{
	return g_str_has_prefix(inner, outer) && inner[strlen(outer)] == '/';
}

static void find_enclosing_scopes(struct counters *counters, const GPtrArray *paths)
{
	for (unsigned int inner = 0; inner < paths->len; inner++) {
		const char *nearest = NULL;

		for (unsigned int outer = 0; outer < paths->len; outer++) {
			const char *path = paths->pdata[outer];

			if (is_below(paths->pdata[inner], path) &&
			    (!nearest || is_below(path, nearest))) {
				nearest = path;
				cgroup_of(counters, inner + 1)->enclosing_scope = outer + 1;
			}
		}
	}
}

bool scopes_open_cgroups(struct counters *counters, GError **error)
{
	g_autoptr(GPtrArray) paths = g_ptr_array_new_with_free_func(g_free);
	const GPtrArray *events = counters->plan.events;

	for (unsigned int i = 0; i < events->len; i++) {
		const char *name = ((const struct event *)events->pdata[i])->cgroup;
		g_autofree char *path = name ? cgroup_path(name, error) : NULL;
		unsigned int known = paths->len;

		if (!name)
			continue;
		if (!path)
			return false;
		if (!g_ptr_array_find_with_equal_func(paths, path, g_str_equal, &known)) {
			int fd = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
			struct run_cgroup cgroup = { .fd = fd,
						     .name = name,
						     .is_root = cgroup_is_root(path) };

			if (fd < 0)
				return fail_errno(error, "cannot open the cgroup %s", path);
			g_array_append_val(counters->state->cgroups, cgroup);
			g_ptr_array_add(paths, g_steal_pointer(&path));
		}
		counters->state->events[i].scope = known + 1;
	}
	find_enclosing_scopes(counters, paths);
	return true;
}

int scopes_cgroup_fd(const struct counters *counters, unsigned int index)
{
	return cgroup_of(counters, counters->state->events[index].scope)->fd;
}

GArray *scopes_cgroup_ids(const struct counters *counters)
{
	GArray *ids = g_array_new(false, false, sizeof(uint64_t));

	for (unsigned int scope = 1; scope <= counters->state->cgroups->len; scope++) {
		struct stat status;

		if (!fstat(cgroup_of(counters, scope)->fd, &status))
			g_array_append_vals(ids, &(uint64_t){ status.st_ino }, 1);
	}
	return ids;
}

static bool can_stand_for_scope(const struct counters *counters, const struct event *event, int cpu)
{
	/* An uncore event opens on a few CPUs, and only those would be billed whole. */
	if (event->uncore && counters->state->cgroups->len)
		return false;
	return event->leader == event && event_opens_on(event, cpu);
}

static bool is_enclosed(const struct counters *counters, unsigned int scope,
			const struct event *const *best)
{
	while (scope) {
		scope = cgroup_of(counters, scope)->enclosing_scope;
		if (best[scope])
			return true;
	}
	return false;
}

bool *scopes_choose(const struct counters *counters, int cpu)
{
	const GPtrArray *events = counters->plan.events;
	g_autofree const struct event **best =
		g_new0(const struct event *, counters->state->cgroups->len + 1);
	bool *chosen = g_new0(bool, events->len);

	for (unsigned int i = 0; i < events->len; i++) {
		const struct event *event = events->pdata[i];
		unsigned int scope = counters->state->events[i].scope;

		/* The first will do, unless a later one is never paused, or follows children too.
		 */
		if (can_stand_for_scope(counters, event, cpu) &&
		    (!best[scope] || event->stays_enabled ||
		     (event->attr.inherit && !best[scope]->attr.inherit)))
			best[scope] = event;
	}
	for (unsigned int i = 0; i < events->len; i++) {
		unsigned int scope = counters->state->events[i].scope;

		chosen[i] = best[scope] == events->pdata[i] && !is_enclosed(counters, scope, best);
	}
	return chosen;
}

bool scopes_are_whole_cpus(const struct counters *counters)
{
	const struct target *target = counters->plan.target;

	for (unsigned int i = 0; target->cgroups && i < counters->all->len; i++) {
		const struct counter *counter = counters->all->pdata[i];
		unsigned int scope = counters->state->events[counter->index].scope;

		/* The root holds the idle tasks too, so its time is no workload's CPU time. */
		if (counter->stands_for_scope && (!scope || cgroup_of(counters, scope)->is_root))
			return true;
	}
	return target_is_cpus(target) && !target->cgroups;
}
