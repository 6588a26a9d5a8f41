// SPDX-License-Identifier: GPL-2.0
#include "calibrate/calibrate_kinds.h"

#include "base/sysfs.h"
#include "events/parse.h"

#include <linux/hw_breakpoint.h>
#include <math.h>

#define INHERITED_EVENTS 32
/* No PMU has this many counters, so the events must be multiplexed. */
#define MULTIPLEXED_EVENTS 40

void calibrate_software_events(struct calibrator *calibrator)
{
	struct experiment counting = { .loop.kind = LOOP_FAULT, .kind = PERF_SWEVENT_OVERHEAD };
	struct experiment sampling = counting;
	struct measurement *whole = calibrator->calibration->whole;

	experiment_add_counter(&counting, PERF_TYPE_SOFTWARE, PERF_COUNT_SW_PAGE_FAULTS);
	whole[WHOLE_EVENT_COUNT] = calibrator_measure_kind(calibrator, &counting);
	experiment_add_sampler(&sampling, PERF_TYPE_SOFTWARE, PERF_COUNT_SW_PAGE_FAULTS, 1);
	whole[WHOLE_EVENT_SAMPLE] = calibrator_run(calibrator, &sampling).whole;
}

void calibrate_switches(struct calibrator *calibrator)
{
	struct timings bare;
	struct experiment with_counter = {
		.loop.kind = LOOP_SWITCH,
		.kind = PERF_SCHED_OVERHEAD,
		.bare = &bare,
	};
	struct measurement *unseen = calibrator->calibration->unseen;
	struct measurement *eventless = &unseen[UNSEEN_EVENTLESS_SWITCH];
	struct experiment without_events = with_counter;

	/* A task's event turns perf's own switch hooks on for a while, so that experiment is last.
	 */
	experiment_time_bare(&with_counter, &bare, NULL);
	without_events.cpu_wide = true;
	experiment_add_counter(&without_events, PERF_TYPE_SOFTWARE, PERF_COUNT_SW_DUMMY);
	*eventless = calibrator_run(calibrator, &without_events).unseen;
	experiment_add_counter(&with_counter, PERF_TYPE_SOFTWARE, PERF_COUNT_SW_TASK_CLOCK);
	calibrator_measure_kind(calibrator, &with_counter);
	/*
	 * On hardware this small cost is lost in the noise. But a switch with events passes the
	 * same hooks, so its unseen cost is an upper bound.
	 */
	eventless->noisy = unseen[PERF_SCHED_OVERHEAD].noisy;
	if (eventless->ns > unseen[PERF_SCHED_OVERHEAD].ns)
		*eventless = unseen[PERF_SCHED_OVERHEAD];
}

/*
 * Entering an inherit operation is a function call, like entering a side-band one. The rest of its
 * unseen cost is freeing the inherited events, which is proportional to the time taken to create
 * them. It takes many events for that to stand out from the noise of a fork.
 */
void calibrate_forks(struct calibrator *calibrator)
{
	struct experiment experiment = { .loop.kind = LOOP_FORK, .kind = PERF_INHERIT_OVERHEAD };
	struct measurement *unseen = calibrator->calibration->unseen;
	struct experiment_result result;

	for (unsigned int i = 0; i < INHERITED_EVENTS; i++)
		experiment_add_counter(&experiment, PERF_TYPE_SOFTWARE, PERF_COUNT_SW_TASK_CLOCK);
	result = calibrator_run(calibrator, &experiment);
	unseen[PERF_INHERIT_OVERHEAD] = unseen[PERF_SB_OVERHEAD];
	unseen[UNSEEN_FREEING] = measurement_difference(
		result.unseen, unseen[PERF_INHERIT_OVERHEAD], result.measured_ns / 1000);
}

void calibrate_sideband(struct calibrator *calibrator)
{
	struct experiment experiment = { .loop.kind = LOOP_MAP, .kind = PERF_SB_OVERHEAD };
	struct perf_event_attr *attr =
		experiment_add_sampler(&experiment, PERF_TYPE_SOFTWARE, PERF_COUNT_SW_DUMMY, 0);
	struct measurement *unseen = calibrator->calibration->unseen;

	attr->mmap = attr->mmap2 = attr->sample_id_all = 1;
	calibrator_measure_kind(calibrator, &experiment);
	/* The kernel enters these kinds by a function call too, with no interrupt of their own. */
	unseen[PERF_TICK_OVERHEAD] = unseen[PERF_UNWIND_OVERHEAD] = unseen[PERF_SB_OVERHEAD];
}

/*
 * The timer that rotates events usually shares the tick's interrupt. So its unseen cost lies
 * between that of a function call and that of a timer sample. If the experiment is noisy, the
 * middle of that range is used.
 */
void calibrate_rotation(struct calibrator *calibrator)
{
	struct experiment experiment = { .loop.kind = LOOP_COMPUTE, .kind = PERF_MUX_OVERHEAD };
	struct measurement *unseen = calibrator->calibration->unseen;
	struct measurement *mux = &unseen[PERF_MUX_OVERHEAD];
	struct measurement most = unseen[PERF_TIMER_OVERHEAD];
	double least_ns = fmin(unseen[PERF_SB_OVERHEAD].ns, most.ns);

	if (isnan(calibrator->calibration->whole[WHOLE_PMU_SAMPLE].ns))
		return;
	for (unsigned int i = 0; i < MULTIPLEXED_EVENTS; i++)
		experiment_add_counter(&experiment, PERF_TYPE_HARDWARE, PERF_COUNT_HW_CPU_CYCLES);
	calibrator_measure_kind(calibrator, &experiment);
	if (isnan(mux->ns) || mux->noisy || mux->ns > most.ns)
		*mux = (struct measurement){ (least_ns + most.ns) / 2, (most.ns - least_ns) / 2,
					     most.noisy };
}

void calibrate_control(struct calibrator *calibrator)
{
	struct experiment reading = { .loop.kind = LOOP_READ, .kind = PERF_CONTROL_OVERHEAD };
	struct measurement *unseen = calibrator->calibration->unseen;

	/* A call from another CPU arrives as deferred work does, by an interprocessor interrupt. */
	if (calibrator->has_other_cpus) {
		unseen[PERF_CONTROL_OVERHEAD] = unseen[PERF_DEFERRED_OVERHEAD];
		return;
	}
	experiment_add_counter(&reading, PERF_TYPE_SOFTWARE, PERF_COUNT_SW_TASK_CLOCK);
	calibrator_measure_kind(calibrator, &reading);
}

static void calibrate_probe(struct calibrator *calibrator, enum loop_kind loop, unsigned int kind,
			    const char *place, uint64_t offset)
{
	struct experiment experiment = { .loop.kind = loop, .kind = kind };
	struct perf_event_attr *attr;
	int64_t type;

	if (!sysfs_number(&type, "/sys/bus/event_source/devices/%s/type", overhead_kind_name(kind)))
		return;
	attr = experiment_add_counter(&experiment, (uint32_t)type, 0);
	attr->config1 = (uintptr_t)place;
	attr->config2 = offset;
	calibrator_measure_kind(calibrator, &experiment);
}

void calibrate_tracing(struct calibrator *calibrator)
{
	struct experiment tracing = { .loop.kind = LOOP_RENAME, .kind = PERF_TRACEPOINT_OVERHEAD };
	struct experiment watching = { .loop.kind = LOOP_STORE, .kind = PERF_BREAKPOINT_OVERHEAD };
	struct perf_event_attr *attr = experiment_add_counter(&watching, PERF_TYPE_BREAKPOINT, 0);

	attr->bp_type = HW_BREAKPOINT_W;
	attr->bp_addr = loop_variable();
	attr->bp_len = HW_BREAKPOINT_LEN_8;
	attr->exclude_kernel = 1;
	calibrator_measure_kind(calibrator, &watching);
	calibrate_probe(calibrator, LOOP_SYSCALL, PERF_KPROBE_OVERHEAD, LOOP_KERNEL_FUNCTION, 0);
	calibrate_probe(calibrator, LOOP_CALL, PERF_UPROBE_OVERHEAD, LOOP_PROGRAM,
			loop_function_offset());
	tracing.events = events_new();
	if (events_parse(tracing.events, LOOP_TRACEPOINT, NULL, NULL))
		calibrator_measure_kind(calibrator, &tracing);
	else
		g_ptr_array_unref(tracing.events);
}
