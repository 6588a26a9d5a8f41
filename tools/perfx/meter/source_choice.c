// SPDX-License-Identifier: GPL-2.0
#include "meter/source_choice.h"

#include "counters/listener.h"
#include "probes/programs.h"

#include <errno.h>

enum overhead_source source_choose(enum overhead_source wanted, GError **why)
{
	g_autoptr(GError) no_series = NULL;
	g_autoptr(GError) no_bpf = NULL;

	switch (wanted) {
	case OVERHEAD_SERIES:
		return listener_kernel_fits(why) ? wanted : OVERHEAD_NONE;
	case OVERHEAD_BPF:
		return programs_check(why) ? wanted : OVERHEAD_NONE;
	case OVERHEAD_NONE:
		fail(why, ECANCELED, "recorded with --no-overhead or --overhead-source none");
		return wanted;
	default:
		if (listener_kernel_fits(&no_series))
			return OVERHEAD_SERIES;
		if (programs_check(&no_bpf))
			return OVERHEAD_BPF;
		fail(why, no_series->code, "%s, and %s", no_series->message, no_bpf->message);
		return OVERHEAD_NONE;
	}
}

bool source_check(enum overhead_source wanted, GError **error)
{
	if ((wanted != OVERHEAD_SERIES || listener_probe(error)) &&
	    (wanted != OVERHEAD_BPF || programs_check(error)))
		return true;
	g_prefix_error(error, "--overhead-source %s: ", overhead_source_name(wanted));
	return false;
}
