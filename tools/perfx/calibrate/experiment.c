// SPDX-License-Identifier: GPL-2.0
#include "calibrate/experiment.h"

#include <time.h>

struct perf_event_attr *experiment_add_counter(struct experiment *experiment, uint32_t type,
					       uint64_t config)
{
	if (!experiment->events)
		experiment->events = events_new();
	return &events_add(experiment->events, "calibration", type, config)->attr;
}

struct perf_event_attr *experiment_add_sampler(struct experiment *experiment, uint32_t type,
					       uint64_t config, uint64_t period)
{
	struct perf_event_attr *attr = experiment_add_counter(experiment, type, config);

	attr->sample_period = period;
	attr->sample_type = PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME;
	attr->use_clockid = 1;
	attr->clockid = CLOCK_MONOTONIC;
	return attr;
}
