/* SPDX-License-Identifier: GPL-2.0 */
/* The page's flame graph, as the data that page/flame.js reads. */
#ifndef PERFX_RENDER_FLAME_H
#define PERFX_RENDER_FLAME_H

#include "analysis/profile.h"
#include "render/json.h"

/*
 * Returns the flame graph. The lightest frames are left out until the rest fit the page, and their
 * weight stays with their callers. *@least_percent is set to the share below which frames were left
 * out, or 0.
 */
json_object *flame_json(const struct profile *profile, double *least_percent);

#endif
