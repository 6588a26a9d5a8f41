/* SPDX-License-Identifier: GPL-2.0 */
/* What `perfx calibrate` measured on one CPU model and kernel. */
#ifndef PERFX_LEDGER_CALIBRATION_H
#define PERFX_LEDGER_CALIBRATION_H

#include "perfdata/overhead.h"

#include <json-c/json.h>

/* Changes only if an older reader would go wrong; readers skip keys that they do not know. */
#define CALIBRATION_FORMAT 1

/* A median and its uncertainty. Both are NAN if it was not measured. */
struct measurement {
	double ns, spread_ns;
	/* The spread was too wide to tell. The bill treats such a figure as unknown where it
	 * matters. */
	bool noisy;
};

/* Whole costs, for where the kernel measures nothing, and for predictions. */
enum whole_cost {
	WHOLE_TIMER_SAMPLE,
	WHOLE_PMU_SAMPLE,
	WHOLE_EVENT_COUNT,  /* a hit of a software event */
	WHOLE_EVENT_SAMPLE, /* a hit that is also sampled */
	WHOLE_CALL_CHAIN,   /* to start one */
	WHOLE_FRAME,	    /* each entry in it */
	WHOLE_STACK_COPY,   /* to start one, user registers included */
	WHOLE_STACK_KIB,    /* each KiB copied */
	NR_WHOLE_COSTS
};

/* Unseen costs go by kind; these two follow the kinds. */
enum {
	/* Each half of a context switch that serves no event, while the hooks for it are on. */
	UNSEEN_BYSTANDER = NR_KINDS,
	/* Freeing inherited events, which happens later: per microsecond of measured inherit time.
	 */
	UNSEEN_FREEING,
	NR_UNSEEN
};

struct calibration {
	char cpu_model[128];
	char kernel[160];
	/* Per outermost operation: what it costs beyond the time that the kernel reports. */
	struct measurement unseen[NR_UNSEEN];
	struct measurement whole[NR_WHOLE_COSTS];
};

/* Makes every figure unknown. */
void calibration_init(struct calibration *calibration);

const char *unseen_cost_name(unsigned int cost);
const char *whole_cost_name(enum whole_cost cost);
/* NAN if it is unknown or noisy. */
double measurement_ns(const struct measurement *measurement);
/* (@more - @less) / @divisor, and not below zero. */
struct measurement measurement_difference(struct measurement more, struct measurement less,
					  double divisor);

bool calibration_has_steady(const struct calibration *calibration);
/* "sched, frame", which the caller frees; NULL if none is noisy. */
char *calibration_noisy_names(const struct calibration *calibration);
/* Replaces unknown and noisy figures with steady ones of @earlier. Returns whether it did. */
bool calibration_fill_gaps(struct calibration *calibration, const struct calibration *earlier);

struct json_object *calibration_to_json(const struct calibration *calibration);
/* The text of a calibration file. The caller frees it. */
char *calibration_format(const struct calibration *calibration);
/* On failure every figure is unknown. */
bool calibration_parse(const char *text, struct calibration *calibration, GError **error);

#endif
