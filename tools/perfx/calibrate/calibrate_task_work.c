// SPDX-License-Identifier: GPL-2.0
#include "calibrate/calibrate_task_work.h"

#include "base/clock.h"

#define INHERITED_EVENTS 16

void calibrate_task_work(struct calibrator *calibrator)
{
	struct experiment switching = { .loop.kind = LOOP_SWITCH, .no_inherit = true };
	struct experiment mapping = { .loop.kind = LOOP_MAP };
	struct experiment forking = { .loop.kind = LOOP_FORK };
	struct measurement *whole = calibrator->calibration->whole;
	struct perf_event_attr *attr;

	/* The timer is started and stopped at each switch, and its few samples hardly count. */
	experiment_add_sampler(&switching, PERF_TYPE_SOFTWARE, PERF_COUNT_SW_CPU_CLOCK, NS_PER_MS);
	whole[WHOLE_SWITCH] = calibrator_run_unheard(calibrator, &switching);

	attr = experiment_add_sampler(&mapping, PERF_TYPE_SOFTWARE, PERF_COUNT_SW_DUMMY, 0);
	attr->mmap = attr->mmap2 = attr->sample_id_all = 1;
	whole[WHOLE_SIDE_BAND] = calibrator_run_unheard(calibrator, &mapping);

	for (unsigned int i = 0; i < INHERITED_EVENTS; i++)
		experiment_add_counter(&forking, PERF_TYPE_SOFTWARE, PERF_COUNT_SW_DUMMY);
	whole[WHOLE_INHERITED_EVENT] =
		measurement_difference(calibrator_run_unheard(calibrator, &forking),
				       (struct measurement){ 0 }, INHERITED_EVENTS);
}
