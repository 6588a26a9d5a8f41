/* SPDX-License-Identifier: GPL-2.0 */
/* The bill as data for page/charts.js. Each function returns NULL if there is nothing to draw. */
#ifndef PERFX_RENDER_CHARTS_H
#define PERFX_RENDER_CHARTS_H

#include "ledger/bill.h"
#include "render/json.h"

/* With more CPUs than this, neighbours share a row, which shows the costliest of them. */
#define HEAT_MAP_ROWS_MAX 256

json_object *charts_timeline_json(const struct bill *bill);
json_object *charts_stalls_json(const struct bill *bill);

#endif
