/* SPDX-License-Identifier: GPL-2.0 */
/* The options that choose events and a target, shared by the commands that open them. */
#ifndef PERFX_CLI_SELECTION_H
#define PERFX_CLI_SELECTION_H

#include "cli/options.h"
#include "events/event.h"
#include "os/target.h"

/* Start with all zero. */
struct selection {
	/* NULL until -e is given or selection_resolve() has run. */
	GPtrArray *events;
	struct target target;
	/* Where the last -e began in @events: --filter applies from there. */
	unsigned int last_events;
	/* The names of every -G, joined by commas, or NULL. */
	GString *cgroups;
	/* How many events came before the last -G, if an -e has followed it; else 0. */
	unsigned int cgroup_events;
};

option_parser option_event, option_filter, option_cgroups, option_tasks, option_delay;

#define EVENT_OPTIONS(s)                                                               \
	OPT_CALL('e', "event", option_event, s, "EVENTS", "events; see 'perfx list'"), \
		OPT_CALL(0, "filter", option_filter, s, "FILTER",                      \
			 "keep only matching hits of the tracepoints in the -e before it")

#define TARGET_OPTIONS(s)                                                                      \
	OPT_FLAG('a', "all-cpus", &(s)->target.all_cpus, "watch all CPUs"),                    \
		OPT_CPUS('C', "cpu", &(s)->target.cpus, "CPUS", "watch these CPUs, as 0-3,8"), \
		OPT_CALL('p', "pid", option_tasks, &(s)->target.pids, "PIDS",                  \
			 "watch these running processes"),                                     \
		OPT_CALL('t', "tid", option_tasks, &(s)->target.tids, "TIDS",                  \
			 "watch these running threads"),                                       \
		OPT_CALL('G', "cgroup", option_cgroups, s, "NAMES",                            \
			 "watch this cgroup, or one for each event"),                          \
		OPT_FLAG('i', "no-inherit", &(s)->target.no_inherit,                           \
			 "leave out new children and threads"),                                \
		OPT_CALL('D', "delay", option_delay, &(s)->target, "MS",                       \
			 "start measuring after this time; -1 waits for --control"),           \
		OPT_CALL(0, "initial-delay", option_delay, &(s)->target, "MS",                 \
			 "the same as --delay"),                                               \
		OPT_SECONDS(0, "duration", &(s)->target.duration_ns, "SECONDS",                \
			    "stop measuring after this time")

#define CONTROL_OPTION(s)                                                   \
	OPT_STRING(0, "control", &(s)->target.control, "fifo:PATHS|fd:FDS", \
		   "take commands such as enable and disable from here")
#define USER_OPTION(s) \
	OPT_STRING('u', "uid", &(s)->target.user, "USER", "watch this user's running processes")

/*
 * Call this after options_parse(), with the remaining words. It parses @default_events if there was
 * no -e, gives the events their cgroups, and resolves the target. It also fails on "-e cycles
 * instructions" and "-g dwarf", where a misplaced word would be run as the command.
 */
bool selection_resolve(struct selection *selection, const char *default_events, char **command,
		       GError **error);
void selection_clear(struct selection *selection);

typedef struct selection selection_t;
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(selection_t, selection_clear)

#endif
