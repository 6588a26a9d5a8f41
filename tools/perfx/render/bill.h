/* SPDX-License-Identifier: GPL-2.0 */
#ifndef PERFX_RENDER_BILL_H
#define PERFX_RENDER_BILL_H

#include "ledger/bill.h"

#include <json-c/json.h>
#include <stdio.h>

/* All of --show-overhead: headline, kinds, CPUs, stalls, who paid, trust, and advice last. */
void bill_print(FILE *out, const struct bill *bill);
/* Its two tables, each after an empty line. Of too many CPUs, the costliest are listed. */
void bill_print_parts(FILE *out, const struct bill *bill);
void bill_print_cpus(FILE *out, const struct bill *bill, unsigned int max_rows);
/* The value of "overhead". The caller owns it. */
struct json_object *bill_json(const struct bill *bill);

/* The rest return plain text without a newline, which the caller frees. */

/* "Profiling slowed the workload by 2.41% (241 ms on 10.0 s of CPU time)" */
char *bill_headline(const struct bill *bill);
/* What belongs under the headline, a sentence each: the worst CPU, and what is missing. */
GStrv bill_caveats(const struct bill *bill);
/* "Time inside perf: p50 under 8 us, ..."; NULL if unknown. */
char *bill_stalls_text(const struct bill_stalls *stalls);
/* For the end of record's one line: "cost 2.41% of the workload's CPU time (241 ms)" */
char *bill_brief(const struct bill *bill);
/*
 * What a user should hear even without --show-overhead, a sentence each: losses, throttling,
 * a lowered ceiling, multiplexing, a cost above 5%. bill_print() includes them.
 */
GStrv bill_warnings(const struct bill *bill);
/* The reason, the change and the predicted cost. */
char *bill_advice_text(const struct bill_advice *advice);

#endif
