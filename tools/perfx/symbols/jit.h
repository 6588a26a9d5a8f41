/* SPDX-License-Identifier: GPL-2.0 */
/* Reads /tmp/perf-PID.map, where a JIT lists its code as "START SIZE NAME" in hexadecimal. */
#ifndef PERFX_SYMBOLS_JIT_H
#define PERFX_SYMBOLS_JIT_H

#include "symbols/dso.h"

/* Fills in dso->jitted. A map that is missing, or has bad lines, gives a warning. */
void jit_load(struct dso *dso);

#endif
