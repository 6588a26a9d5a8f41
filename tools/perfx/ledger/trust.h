/* SPDX-License-Identifier: GPL-2.0 */
/* What is missing from the profile: lost records, throttled time and multiplexed events. */
#ifndef PERFX_LEDGER_TRUST_H
#define PERFX_LEDGER_TRUST_H

#include "ledger/bill.h"
#include "ledger/run.h"
#include "ledger/tally.h"
#include "ledger/window.h"

struct trust;

/* What happens outside @window is ignored. @window must outlive the result. */
struct trust *trust_new(const struct window *window);
void trust_free(struct trust *trust);

/* These two take what ledger_add_lost() and ledger_add_throttle() do. */
void trust_add_lost(struct trust *trust, uint64_t time, int cpu, uint64_t records);
void trust_add_throttle(struct trust *trust, uint64_t time, int cpu, uint64_t stream_id,
			bool throttled);
/* Takes the losses in a usage note. They are not added to those of trust_add_lost(). */
void trust_add_usage(struct trust *trust, const struct usage_note *usage);

/* Fills in @bill->trust. @sum is the tally of all CPUs, and @bill's begin must be set. */
void trust_fill(const struct trust *trust, const struct run *run, const struct tally *sum,
		struct bill *bill);

#endif
