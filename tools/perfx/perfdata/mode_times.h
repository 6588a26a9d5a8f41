/* SPDX-License-Identifier: GPL-2.0 */
#ifndef PERFX_PERFDATA_MODE_TIMES_H
#define PERFX_PERFDATA_MODE_TIMES_H

#include <stdint.h>

/* Version 1 of CARRIER_MODE_TIMES: the recorded tasks' CPU time, as getrusage() divides it. */
struct mode_times {
	uint64_t user_ns, system_ns;
};

#endif
