/* SPDX-License-Identifier: GPL-2.0 */
/* The bill as the data that page/costs.js reads. */
#ifndef PERFX_RENDER_CHARTS_H
#define PERFX_RENDER_CHARTS_H

#include "ledger/bill.h"

/*
 * Returns the timeline and the histogram of stalls, packed as html_data_pack() does. If the CPUs do
 * not all fit, neighbours are summed. The caller frees the result.
 */
char *charts_data(const struct bill *bill);

#endif
