// SPDX-License-Identifier: GPL-2.0
/* Which trial gives which figure. perfx-calibrate(1) describes the method. */
#include "capture/calibrate.h"

#include "base/clock.h"
#include "base/sysfs.h"
#include "capture/counters.h"
#include "capture/listener.h"
#include "capture/trial.h"
#include "events/parse.h"
#include "symbols/unwind.h"

#include <errno.h>
#include <linux/hw_breakpoint.h>
#include <math.h>
#include <sched.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

/* About the default rate, and out of step with the scheduler's tick. */
#define SAMPLE_PERIOD_NS 251003

#define INHERITED_EVENTS 3
#define DEEP_FRAMES 96
#define SMALL_STACK_BYTES 256
#define LARGE_STACK_BYTES 8192
#define STACK_FRAME_BYTES 1024
/* The kernel keeps its context-switch hooks on for a second after the last event has gone. */
#define HOOKS_LINGER_US 1100000
/* A noisy trial is tried again, while the whole has taken less than this. */
#define RETRY_UNTIL_NS (5 * NS_PER_S)
#define MAX_ATTEMPTS 3

struct session {
	struct calibration *calibration;
	bool listen, has_other_cpus;
	uint64_t deadline;
	/* Timed before any event has turned the context-switch hooks on. */
	struct laps bare_switch, bare_fork;
	/* The first failure, in case nothing else works either. */
	GError *error;
};

static struct perf_event_attr *add_counter(struct trial *trial, uint32_t type, uint64_t config)
{
	if (!trial->events)
		trial->events = events_new();
	return &events_add(trial->events, "calibration", type, config)->attr;
}

/* With the fields and the clock that record asks for. */
static struct perf_event_attr *add_sampler(struct trial *trial, uint32_t type, uint64_t config,
					   uint64_t period)
{
	struct perf_event_attr *attr = add_counter(trial, type, config);

	attr->sample_period = period;
	attr->sample_type = PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME;
	attr->use_clockid = 1;
	attr->clockid = CLOCK_MONOTONIC;
	return attr;
}

static struct perf_event_attr *add_timer(struct trial *trial)
{
	return add_sampler(trial, PERF_TYPE_SOFTWARE, PERF_COUNT_SW_CPU_CLOCK, SAMPLE_PERIOD_NS);
}

/* Takes over the trial's events. What cannot be measured here stays unknown. */
static struct trial_result run(struct session *session, struct trial *trial)
{
	struct trial_result best = { .whole = { NAN, NAN, false }, .unseen = { NAN, NAN, false } };
	g_autoptr(GPtrArray) events = trial->events;

	trial->listen = session->listen;

	for (unsigned int attempt = 0; attempt < MAX_ATTEMPTS; attempt++) {
		struct trial_result result;

		if (!trial_run(trial, session->calibration, &result,
			       session->error ? NULL : &session->error))
			break;
		if (!attempt || result.unseen.spread_ns < best.unseen.spread_ns ||
		    !(result.unseen.noisy || result.whole.noisy))
			best = result;
		if (!(best.unseen.noisy || best.whole.noisy) || monotonic_ns() > session->deadline)
			break;
	}
	return best;
}

/* Returns the whole cost of an operation. */
static struct measurement price_kind(struct session *session, struct trial *trial)
{
	struct trial_result result = run(session, trial);

	if (session->listen)
		session->calibration->unseen[trial->kind] = result.unseen;
	return result.whole;
}

/* (@more - @less) / @divisor */
static struct measurement difference(struct measurement more, struct measurement less,
				     double divisor)
{
	if (!(divisor > 0) || isnan(more.ns - less.ns))
		return (struct measurement){ NAN, NAN, false };
	return (struct measurement){
		.ns = fmax(more.ns - less.ns, 0) / divisor,
		.spread_ns = hypot(more.spread_ns, less.spread_ns) / divisor,
		.noisy = more.noisy || less.noisy,
	};
}

/* Fits a line through the cost of a sample with @little of something, and one with @much. */
static void fit(struct session *session, struct measurement small, double little,
		struct measurement large, double much, enum whole_cost fixed, enum whole_cost each)
{
	struct measurement *whole = session->calibration->whole;

	whole[each] = difference(large, small, much - little);
	large.ns -= whole[each].ns * much;
	whole[fixed] = difference(large, whole[WHOLE_TIMER_SAMPLE], 1);
}

static struct trial_result sample_chains(struct session *session, unsigned int depth)
{
	struct trial trial = { .loop.depth = depth, .kind = PERF_TIMER_OVERHEAD };

	add_timer(&trial)->sample_type |= PERF_SAMPLE_CALLCHAIN;
	return run(session, &trial);
}

static struct trial_result sample_stacks(struct session *session, uint32_t bytes)
{
	struct trial trial = {
		.loop.depth = LARGE_STACK_BYTES / STACK_FRAME_BYTES,
		.loop.frame_bytes = STACK_FRAME_BYTES,
		.kind = PERF_TIMER_OVERHEAD,
	};
	struct perf_event_attr *attr = add_timer(&trial);

	attr->sample_type |= PERF_SAMPLE_CALLCHAIN | PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER;
	attr->exclude_callchain_user = 1;
	attr->sample_regs_user = unwind_register_mask();
	attr->sample_stack_user = bytes;
	return run(session, &trial);
}

static void price_timer(struct session *session)
{
	struct calibration *calibration = session->calibration;
	struct trial trial = { .kind = PERF_TIMER_OVERHEAD };

	add_timer(&trial);
	calibration->whole[WHOLE_TIMER_SAMPLE] = price_kind(session, &trial);
	/* Events are rotated from a timer of the same sort. */
	calibration->unseen[PERF_MUX_OVERHEAD] = calibration->unseen[PERF_TIMER_OVERHEAD];
}

static void price_unwinding(struct session *session)
{
	struct trial_result small = sample_chains(session, 0);
	struct trial_result large = sample_chains(session, DEEP_FRAMES);

	fit(session, small.whole, small.frames, large.whole, large.frames, WHOLE_CALL_CHAIN,
	    WHOLE_FRAME);
	small = sample_stacks(session, SMALL_STACK_BYTES);
	large = sample_stacks(session, LARGE_STACK_BYTES);
	fit(session, small.whole, small.stack_kib, large.whole, large.stack_kib, WHOLE_STACK_COPY,
	    WHOLE_STACK_KIB);
}

/* 0 if there is no PMU. */
static uint64_t cycles_per_period(void)
{
	struct trial trial = { 0 };
	struct counters *counters;
	struct count count = { 0 };
	struct lap lap;

	add_counter(&trial, PERF_TYPE_HARDWARE, PERF_COUNT_HW_CPU_CYCLES)->read_format =
		COUNTER_READ_FORMAT;
	counters = counters_open(&(struct counters_plan){ .events = trial.events }, NULL);
	if (counters && counters_enable(counters, NULL) &&
	    loop_run(&trial.loop, NS_PER_MS, &lap, NULL))
		counter_read(counters->all->pdata[0], &count, NULL);
	g_clear_pointer(&counters, counters_close);
	g_ptr_array_unref(trial.events);
	return count.running_ns ? count.value * SAMPLE_PERIOD_NS / count.running_ns : 0;
}

static void price_pmu(struct session *session)
{
	struct trial sampling = { .kind = PERF_NMI_OVERHEAD };

	uint64_t period = cycles_per_period();

	if (!period)
		return;
	add_sampler(&sampling, PERF_TYPE_HARDWARE, PERF_COUNT_HW_CPU_CYCLES, period);
	session->calibration->whole[WHOLE_PMU_SAMPLE] = price_kind(session, &sampling);
}

static void price_software_events(struct session *session)
{
	struct trial counting = { .loop.kind = LOOP_FAULT, .kind = PERF_SWEVENT_OVERHEAD };
	struct trial sampling = counting;
	struct measurement *whole = session->calibration->whole;

	add_counter(&counting, PERF_TYPE_SOFTWARE, PERF_COUNT_SW_PAGE_FAULTS);
	whole[WHOLE_EVENT_COUNT] = price_kind(session, &counting);
	add_sampler(&sampling, PERF_TYPE_SOFTWARE, PERF_COUNT_SW_PAGE_FAULTS, 1);
	whole[WHOLE_EVENT_SAMPLE] = run(session, &sampling).whole;
}

static void price_following(struct session *session)
{
	struct trial switching = {
		.loop.kind = LOOP_SWITCH,
		.kind = PERF_SCHED_OVERHEAD,
		.bare = &session->bare_switch,
	};
	struct trial forking = {
		.loop.kind = LOOP_FORK,
		.kind = PERF_INHERIT_OVERHEAD,
		.bare = &session->bare_fork,
	};

	add_counter(&switching, PERF_TYPE_SOFTWARE, PERF_COUNT_SW_TASK_CLOCK);
	price_kind(session, &switching);
	for (unsigned int i = 0; i < INHERITED_EVENTS; i++)
		add_counter(&forking, PERF_TYPE_SOFTWARE, PERF_COUNT_SW_DUMMY);
	price_kind(session, &forking);
}

static void price_sideband(struct session *session)
{
	struct trial trial = { .loop.kind = LOOP_MAP, .kind = PERF_SB_OVERHEAD };
	struct perf_event_attr *attr =
		add_sampler(&trial, PERF_TYPE_SOFTWARE, PERF_COUNT_SW_DUMMY, 0);
	struct measurement *unseen = session->calibration->unseen;

	attr->mmap = attr->mmap2 = attr->sample_id_all = 1;
	price_kind(session, &trial);
	/* These too are plain calls, from code that would have run anyway. */
	unseen[PERF_TICK_OVERHEAD] = unseen[PERF_UNWIND_OVERHEAD] = unseen[PERF_SB_OVERHEAD];
}

static void price_interrupts(struct session *session)
{
	struct trial waking = { .kind = PERF_DEFERRED_OVERHEAD };
	struct trial reading = { .loop.kind = LOOP_READ, .kind = PERF_CONTROL_OVERHEAD };
	struct measurement *unseen = session->calibration->unseen;

	add_timer(&waking)->wakeup_events = 1;
	price_kind(session, &waking);
	/* A call from another CPU arrives as deferred work does, by an interprocessor interrupt. */
	if (session->has_other_cpus) {
		unseen[PERF_CONTROL_OVERHEAD] = unseen[PERF_DEFERRED_OVERHEAD];
		return;
	}
	add_counter(&reading, PERF_TYPE_SOFTWARE, PERF_COUNT_SW_TASK_CLOCK);
	price_kind(session, &reading);
}

static void price_probe(struct session *session, enum loop_kind loop, unsigned int kind,
			const char *place, uint64_t offset)
{
	struct trial trial = { .loop.kind = loop, .kind = kind };
	struct perf_event_attr *attr;
	int64_t type;

	if (!sysfs_number(&type, "/sys/bus/event_source/devices/%s/type", overhead_kind_name(kind)))
		return;
	attr = add_counter(&trial, (uint32_t)type, 0);
	attr->config1 = (uintptr_t)place;
	attr->config2 = offset;
	price_kind(session, &trial);
}

static void price_tracing(struct session *session)
{
	struct trial tracing = { .loop.kind = LOOP_RENAME, .kind = PERF_TRACEPOINT_OVERHEAD };
	struct trial watching = { .loop.kind = LOOP_STORE, .kind = PERF_BREAKPOINT_OVERHEAD };
	struct perf_event_attr *attr = add_counter(&watching, PERF_TYPE_BREAKPOINT, 0);

	attr->bp_type = HW_BREAKPOINT_W;
	attr->bp_addr = loop_variable();
	attr->bp_len = HW_BREAKPOINT_LEN_8;
	attr->exclude_kernel = 1;
	price_kind(session, &watching);
	price_probe(session, LOOP_SYSCALL, PERF_KPROBE_OVERHEAD, LOOP_KERNEL_FUNCTION, 0);
	price_probe(session, LOOP_CALL, PERF_UPROBE_OVERHEAD, LOOP_PROGRAM, loop_function_offset());
	tracing.events = events_new();
	if (events_parse(tracing.events, LOOP_TRACEPOINT, NULL, NULL))
		price_kind(session, &tracing);
	else
		g_ptr_array_unref(tracing.events);
}

static void stay_on_this_cpu(void)
{
	int cpu = sched_getcpu();
	cpu_set_t *set = CPU_ALLOC(cpu + 1);

	CPU_ZERO_S(CPU_ALLOC_SIZE(cpu + 1), set);
	CPU_SET_S(cpu, CPU_ALLOC_SIZE(cpu + 1), set);
	sched_setaffinity(0, CPU_ALLOC_SIZE(cpu + 1), set);
	CPU_FREE(set);
}

static void run_session(struct session *session)
{
	session->deadline = monotonic_ns() + RETRY_UNTIL_NS;
	session->has_other_cpus = sysconf(_SC_NPROCESSORS_ONLN) > 1;
	stay_on_this_cpu();
	if (listener_kernel_fits(NULL)) {
		g_usleep(HOOKS_LINGER_US);
		trial_time_bare(&(struct loop){ .kind = LOOP_FORK }, &session->bare_fork, NULL);
		trial_time_bare(&(struct loop){ .kind = LOOP_SWITCH }, &session->bare_switch, NULL);
		session->listen = listener_probe(NULL);
	}
	/* Each trial meets only kinds that the ones before it have priced, or few of the others. */
	if (session->listen) {
		price_following(session);
		price_sideband(session);
	}

	price_timer(session);
	if (session->listen)
		price_interrupts(session);
	price_unwinding(session);
	price_pmu(session);
	price_software_events(session);
	if (session->listen)
		price_tracing(session);
}

/* What the child hands back. */
struct outcome {
	struct calibration calibration;
	char failure[512];
};

static G_GNUC_NORETURN void run_child(struct outcome *outcome)
{
	struct session session = { .calibration = &outcome->calibration };

	prctl(PR_SET_PDEATHSIG, SIGKILL);
	(void)signal(SIGCHLD, SIG_DFL);
	run_session(&session);
	if (isnan(outcome->calibration.whole[WHOLE_TIMER_SAMPLE].ns))
		g_strlcpy(outcome->failure, session.error ? session.error->message : "no samples",
			  sizeof(outcome->failure));
	else
		outcome->failure[0] = '\0';
	_exit(0);
}

/* A child, so that the caller keeps its CPUs, its name and its signals. */
bool calibrate(struct calibration *calibration, GError **error)
{
	struct outcome *outcome = mmap(NULL, sizeof(*outcome), PROT_READ | PROT_WRITE,
				       MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	bool measured;
	pid_t child;

	if (outcome == MAP_FAILED)
		return fail_errno(error, "cannot calibrate");
	calibration_init(&outcome->calibration);
	calibration_name_machine(&outcome->calibration);
	g_strlcpy(outcome->failure, "the measuring process died", sizeof(outcome->failure));
	child = fork();
	if (child == 0)
		run_child(outcome);
	if (child < 0)
		g_strlcpy(outcome->failure, g_strerror(errno), sizeof(outcome->failure));
	else
		TEMP_FAILURE_RETRY(waitpid(child, NULL, 0));
	*calibration = outcome->calibration;
	measured =
		!outcome->failure[0] || fail(error, EIO, "cannot calibrate: %s", outcome->failure);
	munmap(outcome, sizeof(*outcome));
	return measured;
}
