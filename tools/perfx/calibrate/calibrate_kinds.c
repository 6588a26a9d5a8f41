// SPDX-License-Identifier: GPL-2.0
#include "calibrate/calibrate_session.h"

#include "base/sysfs.h"
#include "events/parse.h"

#include <linux/hw_breakpoint.h>
#include <math.h>

#define INHERITED_EVENTS 32
/* More than any PMU has counters. */
#define MULTIPLEXED_EVENTS 40

void price_software_events(struct session *session)
{
	struct trial counting = { .loop.kind = LOOP_FAULT, .kind = PERF_SWEVENT_OVERHEAD };
	struct trial sampling = counting;
	struct measurement *whole = session->calibration->whole;

	trial_add_counter(&counting, PERF_TYPE_SOFTWARE, PERF_COUNT_SW_PAGE_FAULTS);
	whole[WHOLE_EVENT_COUNT] = session_price(session, &counting);
	trial_add_sampler(&sampling, PERF_TYPE_SOFTWARE, PERF_COUNT_SW_PAGE_FAULTS, 1);
	whole[WHOLE_EVENT_SAMPLE] = session_run(session, &sampling).whole;
}

void price_switches(struct session *session)
{
	struct trial following = {
		.loop.kind = LOOP_SWITCH,
		.kind = PERF_SCHED_OVERHEAD,
		.bare = &session->bare_switch,
	};
	struct measurement *unseen = session->calibration->unseen;
	struct measurement *bystander = &unseen[UNSEEN_BYSTANDER];
	struct trial passing = following;

	trial_add_counter(&following, PERF_TYPE_SOFTWARE, PERF_COUNT_SW_TASK_CLOCK);
	session_price(session, &following);
	passing.bystanding = true;
	trial_add_counter(&passing, PERF_TYPE_SOFTWARE, PERF_COUNT_SW_DUMMY);
	*bystander = session_run(session, &passing).unseen;
	/* On hardware it drowns in noise; but it is a part of the other, which bounds it. */
	bystander->noisy = unseen[PERF_SCHED_OVERHEAD].noisy;
	if (bystander->ns > unseen[PERF_SCHED_OVERHEAD].ns)
		*bystander = unseen[PERF_SCHED_OVERHEAD];
}

/*
 * Beyond a plain call, what is unseen is freeing the copies, which grows as the time to make them
 * does. It takes many events for that to stand out from the noise of a fork.
 */
void price_forks(struct session *session)
{
	struct trial trial = { .loop.kind = LOOP_FORK, .kind = PERF_INHERIT_OVERHEAD };
	struct measurement *unseen = session->calibration->unseen;
	struct trial_result result;

	for (unsigned int i = 0; i < INHERITED_EVENTS; i++)
		trial_add_counter(&trial, PERF_TYPE_SOFTWARE, PERF_COUNT_SW_TASK_CLOCK);
	result = session_run(session, &trial);
	unseen[PERF_INHERIT_OVERHEAD] = unseen[PERF_SB_OVERHEAD];
	unseen[UNSEEN_FREEING] = measurement_difference(
		result.unseen, unseen[PERF_INHERIT_OVERHEAD], result.measured_ns / 1000);
}

void price_sideband(struct session *session)
{
	struct trial trial = { .loop.kind = LOOP_MAP, .kind = PERF_SB_OVERHEAD };
	struct perf_event_attr *attr =
		trial_add_sampler(&trial, PERF_TYPE_SOFTWARE, PERF_COUNT_SW_DUMMY, 0);
	struct measurement *unseen = session->calibration->unseen;

	attr->mmap = attr->mmap2 = attr->sample_id_all = 1;
	session_price(session, &trial);
	/* These too are plain calls, from code that would have run anyway. */
	unseen[PERF_TICK_OVERHEAD] = unseen[PERF_UNWIND_OVERHEAD] = unseen[PERF_SB_OVERHEAD];
}

/*
 * The timer that rotates events usually shares the tick's interrupt. So it costs more than a plain
 * call and at most a timer of its own, which is all that can be said where the trial is noisy.
 */
void price_rotation(struct session *session)
{
	struct trial trial = { .loop.kind = LOOP_COMPUTE, .kind = PERF_MUX_OVERHEAD };
	struct measurement *unseen = session->calibration->unseen;
	struct measurement *mux = &unseen[PERF_MUX_OVERHEAD];
	struct measurement most = unseen[PERF_TIMER_OVERHEAD];
	double least_ns = fmin(unseen[PERF_SB_OVERHEAD].ns, most.ns);

	if (isnan(session->calibration->whole[WHOLE_PMU_SAMPLE].ns))
		return;
	for (unsigned int i = 0; i < MULTIPLEXED_EVENTS; i++)
		trial_add_counter(&trial, PERF_TYPE_HARDWARE, PERF_COUNT_HW_CPU_CYCLES);
	session_price(session, &trial);
	if (isnan(mux->ns) || mux->noisy || mux->ns > most.ns)
		*mux = (struct measurement){ (least_ns + most.ns) / 2, (most.ns - least_ns) / 2,
					     most.noisy };
}

void price_control(struct session *session)
{
	struct trial reading = { .loop.kind = LOOP_READ, .kind = PERF_CONTROL_OVERHEAD };
	struct measurement *unseen = session->calibration->unseen;

	/* A call from another CPU arrives as deferred work does, by an interprocessor interrupt. */
	if (session->has_other_cpus) {
		unseen[PERF_CONTROL_OVERHEAD] = unseen[PERF_DEFERRED_OVERHEAD];
		return;
	}
	trial_add_counter(&reading, PERF_TYPE_SOFTWARE, PERF_COUNT_SW_TASK_CLOCK);
	session_price(session, &reading);
}

static void price_probe(struct session *session, enum loop_kind loop, unsigned int kind,
			const char *place, uint64_t offset)
{
	struct trial trial = { .loop.kind = loop, .kind = kind };
	struct perf_event_attr *attr;
	int64_t type;

	if (!sysfs_number(&type, "/sys/bus/event_source/devices/%s/type", overhead_kind_name(kind)))
		return;
	attr = trial_add_counter(&trial, (uint32_t)type, 0);
	attr->config1 = (uintptr_t)place;
	attr->config2 = offset;
	session_price(session, &trial);
}

void price_tracing(struct session *session)
{
	struct trial tracing = { .loop.kind = LOOP_RENAME, .kind = PERF_TRACEPOINT_OVERHEAD };
	struct trial watching = { .loop.kind = LOOP_STORE, .kind = PERF_BREAKPOINT_OVERHEAD };
	struct perf_event_attr *attr = trial_add_counter(&watching, PERF_TYPE_BREAKPOINT, 0);

	attr->bp_type = HW_BREAKPOINT_W;
	attr->bp_addr = loop_variable();
	attr->bp_len = HW_BREAKPOINT_LEN_8;
	attr->exclude_kernel = 1;
	session_price(session, &watching);
	price_probe(session, LOOP_SYSCALL, PERF_KPROBE_OVERHEAD, LOOP_KERNEL_FUNCTION, 0);
	price_probe(session, LOOP_CALL, PERF_UPROBE_OVERHEAD, LOOP_PROGRAM, loop_function_offset());
	tracing.events = events_new();
	if (events_parse(tracing.events, LOOP_TRACEPOINT, NULL, NULL))
		session_price(session, &tracing);
	else
		g_ptr_array_unref(tracing.events);
}
