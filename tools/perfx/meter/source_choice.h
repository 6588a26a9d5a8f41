/* SPDX-License-Identifier: GPL-2.0 */
/* Chooses where the kernel's figures come from: the series, else BPF, else nowhere. */
#ifndef PERFX_METER_SOURCE_CHOICE_H
#define PERFX_METER_SOURCE_CHOICE_H

#include "base/error.h"
#include "ledger/source.h"

/*
 * Returns @wanted or, for OVERHEAD_ANY, the best source that this process can use. Nothing is
 * loaded for that. If it returns OVERHEAD_NONE, @why is set to a clause that says why.
 */
enum overhead_source source_choose(enum overhead_source wanted, GError **why);
/* Fails if @wanted is a source that this process cannot use. */
bool source_check(enum overhead_source wanted, GError **error);

#endif
