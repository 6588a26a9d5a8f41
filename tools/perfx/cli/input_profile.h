/* SPDX-License-Identifier: GPL-2.0 */
/* The profile and the bill of a command's input: of one recording, or the sums of several. */
#ifndef PERFX_CLI_INPUT_PROFILE_H
#define PERFX_CLI_INPUT_PROFILE_H

#include "analysis/profile_sum.h"
#include "cli/input.h"

/* Start with all zero. It may borrow from the input's session, so clear it first. */
typedef struct input_profile {
	struct profile *profile;
	struct bill *bill;
	GArray *caveats; /* struct caveat */
	/* With several recordings, this owns @profile. */
	struct profile_sum *sum;
} input_profile_t;

/* Reads all of an opened input. Returns false after input_check_filters() has. */
bool input_read_profile(struct recording_input *input, const struct profile_options *options,
			struct input_profile *result);
void input_profile_clear(struct input_profile *result);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(input_profile_t, input_profile_clear)

#endif
