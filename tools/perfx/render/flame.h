/* SPDX-License-Identifier: GPL-2.0 */
/* The page's flame graph, as the data that page/flame.js reads. */
#ifndef PERFX_RENDER_FLAME_H
#define PERFX_RENDER_FLAME_H

#include "analysis/profile.h"
#include "render/json.h"

/*
 * Leaves out the lightest frames until the rest fit the page; their weight stays
 * with their callers. *@least_percent is the share under which that was done, or 0.
 */
json_object *flame_json(const struct profile *profile, double *least_percent);

#endif
