// SPDX-License-Identifier: GPL-2.0
#include "cli/input_profile.h"

#include <math.h>

#include "ledger/bill_sum.h"

/* A recording outside the span of --time has nothing to add, not even an unknown cost. */
static void add_bill(struct input_profile *result, struct bill *bill, bool is_outside,
		     bool *has_bill)
{
	if (result->bill && is_outside) {
		bill_free(bill);
	} else if (*has_bill) {
		bill_add(result->bill, bill);
		bill_free(bill);
	} else {
		bill_free(result->bill);
		result->bill = bill;
		*has_bill = !is_outside;
	}
}

static void add_recording(struct recording_input *input, const struct profile_options *options,
			  struct input_profile *result, bool *has_bill, GError **damage)
{
	struct session *session = input->session;
	g_autoptr(profile_t) profile = profile_read(session, options, damage);
	struct bill *bill = ledger_bill(session->ledger);
	g_autoptr(GArray) caveats = profile_caveats(profile, session, bill);
	g_autofree unsigned int *events = profile_sum_add(result->sum, profile);

	caveats_keep_worst(result->caveats, caveats, events, input->path);
	for (guint i = 0; i < session->rate_changes->len; i++) {
		struct rate_change *change =
			&g_array_index(session->rate_changes, struct rate_change, i);

		change->event = events[change->event];
	}
	add_bill(result, bill, isnan(bill->elapsed_ns) && !session->totals.samples, has_bill);
}

bool input_read_profile(struct recording_input *input, const struct profile_options *options,
			struct input_profile *result)
{
	g_autoptr(GError) damage = NULL;
	bool has_bill = false;

	if (input->nr_paths == 1) {
		result->profile = profile_read(input->session, options, &damage);
		result->bill = ledger_bill(input->session->ledger);
		result->caveats = profile_caveats(result->profile, input->session, result->bill);
		input_next(input, &damage);
		return input_check_filters(input);
	}
	result->sum = profile_sum_new(options);
	result->caveats = caveats_new();
	do
		add_recording(input, options, result, &has_bill, &damage);
	while (input_next(input, &damage));
	result->profile = profile_sum_finish(result->sum);
	return input_check_filters(input);
}

void input_profile_clear(struct input_profile *result)
{
	if (result->sum)
		profile_sum_free(result->sum);
	else
		profile_free(result->profile);
	bill_free(result->bill);
	g_clear_pointer(&result->caveats, g_array_unref);
}
