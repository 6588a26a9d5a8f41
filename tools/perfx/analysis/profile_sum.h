/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Adds profiles together. The sum keeps its own copy of each name, so a profile and its session can
 * be freed once they are added, and memory follows the distinct stacks of all of them.
 *
 * Events, objects and functions are matched by name, since their numbers and addresses change from
 * one recording to the next. So two functions of one object that have the same name become one.
 */
#ifndef PERFX_ANALYSIS_PROFILE_SUM_H
#define PERFX_ANALYSIS_PROFILE_SUM_H

#include "analysis/profile.h"

typedef struct profile_sum profile_sum_t;

/* Every profile that is added must have been read with these @options. */
struct profile_sum *profile_sum_new(const struct profile_options *options);
void profile_sum_free(struct profile_sum *sum);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(profile_sum_t, profile_sum_free)

/* Returns an array with the sum's index of each event of @profile. The caller frees it. */
unsigned int *profile_sum_add(struct profile_sum *sum, const struct profile *profile);
/* Returns the result, which @sum owns. Nothing can be added afterwards. */
struct profile *profile_sum_finish(struct profile_sum *sum);

#endif
