/* SPDX-License-Identifier: GPL-2.0 */
/* A made-up sysfs and tracefs: two kinds of core, memory controllers and a few tracepoints. */
#ifndef PERFX_TESTS_HYBRID_MACHINE_H
#define PERFX_TESTS_HYBRID_MACHINE_H

#include <ftw.h>
#include <stdio.h>

#include "events/parse.h"

static const char *const hybrid_files[][2] = {
	{ "pmus/cpu_atom/type", "10\n" },
	{ "pmus/cpu_atom/cpus", "4-7\n" },
	{ "pmus/cpu_atom/format/event", "config:0-7\n" },
	{ "pmus/cpu_atom/format/umask", "config:8-15\n" },
	{ "pmus/cpu_atom/events/cpu-cycles", "event=0x3c\n" },
	{ "pmus/cpu_atom/events/mem-stores", "event=0xd0,umask=0x6\n" },
	{ "pmus/cpu_core/type", "4\n" },
	{ "pmus/cpu_core/cpus", "0-3\n" },
	{ "pmus/cpu_core/format/event", "config:0-7,32-35\n" },
	{ "pmus/cpu_core/format/umask", "config:8-15\n" },
	{ "pmus/cpu_core/format/edge", "config:18\n" },
	{ "pmus/cpu_core/format/ldlat", "config1:0-15\n" },
	{ "pmus/cpu_core/format/future", "config3:0-7\n" },
	{ "pmus/cpu_core/events/cpu-cycles", "event=0x3c\n" },
	{ "pmus/cpu_core/events/mem-loads", "event=0xcd,umask=0x1,ldlat=3\n" },
	{ "pmus/cpu_core/events/mem-stores", "event=0xcd,umask=0x2\n" },
	{ "pmus/cpu_core/events/slots", "event=0x00,umask=0x4\n" },
	{ "pmus/power/type", "20\n" },
	{ "pmus/power/cpumask", "0\n" },
	{ "pmus/power/format/event", "config:0-7\n" },
	{ "pmus/power/format/domain", "config2:0-63\n" },
	{ "pmus/power/events/energy-pkg", "event=0x02\n" },
	{ "pmus/power/events/energy-pkg.scale", "2.5e-1\n" },
	{ "pmus/power/events/energy-pkg.unit", "Joules\n" },
	{ "pmus/power/events/energy-of", "event=0x03,domain=?\n" },
	{ "pmus/uncore_imc_0/type", "30\n" },
	{ "pmus/uncore_imc_0/cpumask", "0\n" },
	{ "pmus/uncore_imc_0/format/event", "config:0-7\n" },
	{ "pmus/uncore_imc_1/type", "31\n" },
	{ "pmus/uncore_imc_1/cpumask", "0\n" },
	{ "pmus/uncore_imc_1/format/event", "config:0-7\n" },
	{ "tracefs/events/enable", "0\n" },
	{ "tracefs/events/sched/enable", "0\n" },
	{ "tracefs/events/sched/sched_switch/id", "301\n" },
	{ "tracefs/events/sched/sched_wakeup/id", "302\n" },
	{ "tracefs/events/sched/sched_waking/id", "303\n" },
	{ "tracefs/events/probe/up/id", "400\n" },
};

static char *hybrid_root;
static struct event_sources hybrid_machine;

static inline void hybrid_machine_make(void)
{
	hybrid_root = g_dir_make_tmp("perfx-machine-XXXXXX", NULL);
	g_assert(hybrid_root);
	for (size_t i = 0; i < G_N_ELEMENTS(hybrid_files); i++) {
		g_autofree char *path = g_build_filename(hybrid_root, hybrid_files[i][0], NULL);
		g_autofree char *folder = g_path_get_dirname(path);

		g_mkdir_with_parents(folder, 0700);
		g_file_set_contents_full(path, hybrid_files[i][1], -1, G_FILE_SET_CONTENTS_NONE,
					 0600, NULL);
	}
	hybrid_machine.pmus = g_build_filename(hybrid_root, "pmus", NULL);
	hybrid_machine.tracefs = g_build_filename(hybrid_root, "tracefs", NULL);
}

static inline int hybrid_remove_file(const char *path, const struct stat *status G_GNUC_UNUSED,
				     int type G_GNUC_UNUSED, struct FTW *walk G_GNUC_UNUSED)
{
	return remove(path);
}

static inline void hybrid_machine_remove(void)
{
	nftw(hybrid_root, hybrid_remove_file, 8, FTW_DEPTH | FTW_PHYS);
}

#endif
