// SPDX-License-Identifier: GPL-2.0
#include "ledger/lower_bound.h"

#include <math.h>

/* Returns the names of those of the first @nr_kinds that pass @test, or NULL if none does. */
static char *kinds_where(const struct bill_cost *cost, bool (*test)(const struct bill_kind *kind),
			 unsigned int nr_kinds)
{
	GString *names = g_string_new(NULL);

	for (unsigned int kind = 0; kind < nr_kinds; kind++) {
		if (test(&cost->kinds[kind]))
			g_string_append_printf(names, "%s%s", names->len ? ", " : "",
					       overhead_kind_name(kind));
	}
	return g_string_free(names, !names->len);
}

static bool is_unpriced(const struct bill_kind *kind)
{
	return !isnan(kind->count) && isnan(kind->estimated_ns);
}

static bool is_unmeasured(const struct bill_kind *kind)
{
	return isnan(kind->count);
}

static char *reason_without_listener(const struct cost_model *model, const struct bill_cost *cost)
{
	if (!model->has_ring)
		return g_strdup("the time spent in the kernel is unknown");
	if (!model->has_calibration)
		return g_strdup(
			"the time spent in the kernel is unknown; after 'perfx calibrate', the samples' part of it is estimated");
	if (isnan(cost->estimated_ns))
		return g_strdup(
			"the time spent in the kernel is unknown, and the calibration has no steady figure for these samples; run 'perfx calibrate' on a quiet machine");
	return g_strdup(
		"samples are estimated, but side-band records, switches and forks are not counted");
}

static char *reason_with_listener(const struct cost_model *model, const struct bill_cost *cost)
{
	g_autofree char *unpriced = kinds_where(cost, is_unpriced, NR_KINDS);
	g_autofree char *unmeasured = kinds_where(cost, is_unmeasured, KIND_OTHER);

	if (!model->has_calibration)
		return g_strdup(
			"interrupt entry and exit are not included; run 'perfx calibrate' before recording");
	if (unpriced)
		return g_strdup_printf(
			"the calibration has no steady figure for %s; run 'perfx calibrate' as root on a quiet machine",
			unpriced);
	if (unmeasured)
		return g_strdup_printf("this kernel does not measure %s", unmeasured);
	if (isnan(cost->recorder_ns))
		return g_strdup("the recorder's own time is unknown");
	return NULL;
}

char *lower_bound_reason(const struct cost_model *model, const struct bill_cost *cost)
{
	return model->measured_kinds ? reason_with_listener(model, cost)
				     : reason_without_listener(model, cost);
}
