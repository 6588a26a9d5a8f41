// SPDX-License-Identifier: GPL-2.0
#include "events/tracepoint.h"

#include <errno.h>
#include <fnmatch.h>
#include <string.h>
#include <tracefs.h>
#include <unistd.h>

#include "base/sysfs.h"
#include "base/text.h"

static char *events_folder(const struct event_sources *sources, GError **error)
{
	const char *root = sources && sources->tracefs ? sources->tracefs : tracefs_tracing_dir();
	g_autofree char *folder = root ? g_build_filename(root, "events", NULL) : NULL;

	if (folder && !access(folder, R_OK | X_OK))
		return g_steal_pointer(&folder);
	if (folder && errno == EACCES)
		fail(error, EACCES,
		     "tracepoints are listed in %s, which this user may not read; run as root, or have root run 'mount -o remount,mode=755 %s'",
		     folder, root);
	else
		fail(error, ENODEV,
		     "tracepoints need tracefs; as root, run 'mount -t tracefs nodev /sys/kernel/tracing'");
	return NULL;
}

static GPtrArray *match_in(const char *folder, const char *system, const char *name)
{
	GPtrArray *matches = g_ptr_array_new_with_free_func(g_free);
	g_autoptr(GPtrArray) systems = sysfs_names("%s", folder);

	for (unsigned int i = 0; i < systems->len; i++) {
		const char *in = systems->pdata[i];
		g_autoptr(GPtrArray) names = NULL;

		if (fnmatch(system, in, 0))
			continue;
		names = sysfs_names("%s/%s", folder, in);
		for (unsigned int j = 0; j < names->len; j++) {
			g_autofree char *id = NULL;

			if (fnmatch(name, names->pdata[j], 0))
				continue;
			/* Beside the tracepoints lie files such as "enable". */
			id = g_build_filename(folder, in, names->pdata[j], "id", NULL);
			if (!access(id, F_OK) || errno == EACCES)
				g_ptr_array_add(matches, g_strjoin(":", in, names->pdata[j], NULL));
		}
	}
	return matches;
}

GPtrArray *tracepoints_match(const struct event_sources *sources, const char *system,
			     const char *name, GError **error)
{
	g_autofree char *folder = events_folder(sources, error);

	return folder ? match_in(folder, system, name) : NULL;
}

static bool fail_unknown(const char *folder, const char *system, const char *name, GError **error)
{
	g_autofree char *typed = g_strjoin(":", system, name, NULL);
	g_autofree char *ending = g_strconcat("*_", name, NULL);
	g_autoptr(GPtrArray) all = match_in(folder, "*", "*");
	g_autoptr(GPtrArray) longer = match_in(folder, system, ending);
	struct guess guess = { .typed = typed };
	g_autofree char *hint = NULL;

	for (unsigned int i = 0; i < all->len; i++)
		guess_offer(&guess, all->pdata[i]);
	/* Suggest sched:sched_switch for sched:switch. */
	if (!guess.best && longer->len)
		guess.best = longer->pdata[0];
	hint = guess_hint(&guess, "");
	return fail(error, ENOENT, "there is no such tracepoint%s",
		    *hint ? hint : "; see 'perfx list tracepoint'");
}

bool tracepoints_add(GPtrArray *events, const struct event_sources *sources, const char *system,
		     const char *name, GError **error)
{
	g_autofree char *folder = events_folder(sources, error);
	g_autoptr(GPtrArray) matches = folder ? match_in(folder, system, name) : NULL;

	if (!matches)
		return false;
	if (!matches->len)
		return fail_unknown(folder, system, name, error);
	for (unsigned int i = 0; i < matches->len; i++) {
		g_autofree char *path = g_strdelimit(g_strdup(matches->pdata[i]), ":", '/');
		int64_t id;

		if (!sysfs_number(&id, "%s/%s/id", folder, path))
			return fail(error, EACCES, "cannot read %s/%s/id; run as root", folder,
				    path);
		events_add(events, matches->pdata[i], PERF_TYPE_TRACEPOINT, (uint64_t)id);
	}
	return true;
}
