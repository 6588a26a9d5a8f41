// SPDX-License-Identifier: GPL-2.0
#include "cli/stat.h"

#include <math.h>
#include <poll.h>
#include <string.h>

#include "base/clock.h"
#include "base/units.h"
#include "cli/command.h"
#include "counters/control.h"
#include "counters/open_target.h"
#include "counters/survivors.h"
#include "meter/meter.h"
#include "os/workload.h"
#include "record/calibration_note.h"
#include "render/message.h"

/* How often to look for tasks that have exited and CPUs that have come back. */
#define WATCH_INTERVAL_NS (100 * NS_PER_MS)
#define NEVER UINT64_MAX

/* The state that lasts through all the runs of -r. */
struct stat_state {
	const struct stat_options *options;
	const struct target *target;
	struct signals *signals;
	struct stat_output *output;
	/* NULL without --control. */
	struct control *control;
	/* NULL without --show-overhead, so that nothing listens. */
	struct meter *meter;
	struct count_table *totals;
	/* The current run's command once it is released, or NULL. */
	struct workload *workload;
	/* The first exit status that was not 0. */
	int status;
	bool interrupted, has_shown_totals;
};

struct run {
	struct stat_state *state;
	GPtrArray *events;
	struct workload *workload;
	struct counters *counters;
	struct survivor_watch *survivors;
	struct readings *readings;
	/* On the monotonic clock; @began is 0 during the delay. */
	uint64_t began, ended, interval_began;
	uint64_t start_at, stop_at, interval_at, watch_at;
	uint64_t intervals;
	bool exec_failed;
	/* The measurement has ended before the command. */
	bool cut_short;
};

static bool measures_command(const struct stat_state *state)
{
	return !target_is_cpus(state->target) && !target_is_attached(state->target);
}

static void take_notes(struct run *run)
{
	GPtrArray *notes = run->counters->notes;

	for (unsigned int i = 0; i < notes->len; i++)
		stat_output_note(run->state->output, "%s", (char *)notes->pdata[i]);
	g_ptr_array_set_size(notes, 0);
}

static void take_signal(void *context, struct caught_signal caught)
{
	struct stat_state *state = context;

	state->interrupted |= caught.stop;
	if (state->workload && caught.stop)
		workload_forward(state->workload, caught);
}

static bool wait_for_reader(void *context, int fd)
{
	struct stat_state *state = context;

	return signals_wait_writable(state->signals, fd, take_signal, state);
}

static struct count_table *new_table(const struct run *run)
{
	const struct stat_options *options = run->state->options;
	struct count_table *counts = count_table_new(run->events, options->split, !options->scale);

	if (!options->no_merge)
		count_table_merge_boxes(counts);
	return counts;
}

static bool set_up(struct run *run, GError **error)
{
	struct stat_state *state = run->state;
	const struct stat_options *options = state->options;
	struct counters_plan plan = {
		.events = run->events = events_copy(options->selection.events),
		.target = state->target,
		.enable_on_exec = true,
		.listen = state->meter && meter_listens(state->meter),
		.skip_unsupported = true,
	};
	char *note;

	if (*options->command) {
		run->workload = workload_fork(options->command, -1, state->signals, error);
		if (!run->workload)
			return false;
		plan.pid = workload_pid(run->workload);
	}
	run->counters = counters_open(&plan, error);
	if (!run->counters || (state->meter && !meter_prepare(state->meter, run->counters, error)))
		return false;
	/* One more event would add to the very cost that -n and --show-overhead are about. */
	if (run->workload && measures_command(state) && run->events->len && !state->meter)
		run->survivors = survivor_watch_new(plan.pid);
	note = state->meter ? calibration_note(meter_source(state->meter)) : NULL;
	if (note)
		counters_note(run->counters, note);
	take_notes(run);
	run->readings = readings_new(run->counters, options->split);
	if (!state->totals)
		state->totals = new_table(run);
	return true;
}

static bool start_counting(struct run *run, GError **error)
{
	const struct stat_state *state = run->state;
	uint64_t interval_ns = state->options->interval_ns;

	if (state->meter)
		meter_start(state->meter, run->counters);
	run->began = run->interval_began = monotonic_ns();
	run->start_at = NEVER;
	if (interval_ns)
		run->interval_at = run->began + interval_ns;
	if (!run->counters->starts_on_exec && !counters_enable(run->counters, error))
		return false;
	/* Enabling takes a while on many CPUs, and each counter is due the whole duration. */
	if (state->target->duration_ns)
		run->stop_at = monotonic_ns() + state->target->duration_ns;
	if (state->meter)
		meter_charge(state->meter, OWN_SETUP);
	return true;
}

static bool show_interval(struct run *run, uint64_t now, GError **error)
{
	const struct stat_options *options = run->state->options;
	g_autoptr(count_table_t) counts = new_table(run);

	readings_give_interval(run->readings, counts, now - run->interval_began);
	count_table_finish(counts);
	run->interval_began = now;
	/* Intervals stay on multiples of -I, even after some were missed. */
	run->interval_at = now + options->interval_ns - (now - run->began) % options->interval_ns;
	run->intervals++;
	return stat_output_interval(run->state->output, counts, now - run->began, error);
}

static void note_cpu_change(struct run *run, const struct cpu_change *change, uint64_t now)
{
	struct stat_output *output = run->state->output;

	stat_output_note(output, "CPU %d %s at %s", change->cpu,
			 change->online ? "is online, and counted again," : "was found offline",
			 format_duration(run->began ? (double)(now - run->began) : 0).text);
}

static bool watch_machine(struct run *run, uint64_t now, GError **error)
{
	g_autoptr(GArray) changes = g_array_new(false, false, sizeof(struct cpu_change));

	if (!counters_follow_cpus(run->counters, changes, error))
		return false;
	readings_adopt(run->readings);
	take_notes(run);
	for (unsigned int i = 0; i < changes->len; i++)
		note_cpu_change(run, &g_array_index(changes, struct cpu_change, i), now);
	if (run->state->meter && changes->len)
		meter_cpus_changed(run->state->meter);
	if (run->state->meter)
		meter_tick(run->state->meter);
	if (!target_is_alive(run->state->target))
		run->stop_at = now;
	run->watch_at = now + WATCH_INTERVAL_NS;
	return true;
}

static bool do_what_is_due(struct run *run, uint64_t now, GError **error)
{
	if (now >= run->start_at)
		return start_counting(run, error);
	if (now >= run->watch_at && !watch_machine(run, now, error))
		return false;
	if (now < run->interval_at || now >= run->stop_at)
		return true;
	/* The last interval is shown once the counters have stopped. */
	if (run->intervals + 1 == run->state->options->max_intervals) {
		run->stop_at = now;
		return true;
	}
	return readings_take(run->readings, error) && show_interval(run, now, error);
}

static struct caught_signal sleep_until_due(struct run *run)
{
	uint64_t due = MIN(MIN(run->start_at, run->stop_at), MIN(run->interval_at, run->watch_at));
	struct timespec timeout = ns_timespec(due - MIN(due, monotonic_ns()));
	/* Commands wait until the delay is over. */
	struct pollfd fds[] = { { signals_fd(run->state->signals), POLLIN, 0 },
				{ run->began ? control_fd(run->state->control) : -1, POLLIN, 0 } };

	ppoll(fds, G_N_ELEMENTS(fds), due == NEVER ? NULL : &timeout, NULL);
	return signals_next(run->state->signals, 0);
}

static void take_command(struct run *run)
{
	struct stat_state *state = run->state;
	g_autoptr(GPtrArray) notes = g_ptr_array_new_with_free_func(g_free);
	enum control_request request = control_take(state->control, run->counters, notes);

	if (request == CONTROL_NO_COMMAND)
		return;
	if (state->meter)
		meter_follow_pause(state->meter);
	if (request == CONTROL_STOP) {
		run->stop_at = run->ended;
		state->interrupted = true;
	}
	for (guint i = 0; i < notes->len; i++)
		stat_output_note(state->output, "%s", (const char *)notes->pdata[i]);
	control_acknowledge(state->control);
}

/* After a signal to stop, a command is still measured until it has ended. */
static bool follow(struct run *run, GError **error)
{
	for (;;) {
		struct caught_signal caught = sleep_until_due(run);

		run->ended = monotonic_ns();
		take_signal(run->state, caught);
		if (run->workload ? workload_poll(run->workload) != NULL : run->state->interrupted)
			return true;
		if (run->began && run->state->control)
			take_command(run);
		if (!do_what_is_due(run, run->ended, error))
			return false;
		if (run->ended >= run->stop_at) {
			run->cut_short = run->workload;
			return true;
		}
	}
}

static struct run_times times_of(const struct run *run)
{
	const struct workload_result *result =
		run->workload && !run->cut_short ? workload_poll(run->workload) : NULL;
	struct run_times times = { run->began ? (double)(run->ended - run->began) : 0, NAN, NAN };

	if (result && measures_command(run->state) && !run->state->target->delay_ns) {
		times.user = (double)timeval_ns(result->usage.ru_utime);
		times.system = (double)timeval_ns(result->usage.ru_stime);
	}
	return times;
}

static bool stop_counting(struct run *run, GError **error)
{
	struct stat_state *state = run->state;
	struct run_times times = times_of(run);

	if (state->meter)
		meter_charge(state->meter, OWN_WAITING);
	if (!counters_disable(run->counters, error))
		return false;
	if (!run->began) {
		stat_output_note(state->output, "the run ended before the delay of %s was over",
				 format_duration((double)state->target->delay_ns).text);
	} else if (state->meter) {
		meter_stop(state->meter);
		meter_finish(state->meter);
	}
	take_notes(run);
	if (!run->cut_short && !state->interrupted && survivor_watch_sees_any(run->survivors))
		stat_output_note(state->output, SURVIVORS_NOTE);
	if (!readings_take(run->readings, error))
		return false;
	/* Part of a run would drag down the mean of the whole ones. */
	if (!state->interrupted || !state->totals->runs)
		readings_give_total(run->readings, state->totals, &times);
	return !state->options->interval_ns || !run->began || show_interval(run, run->ended, error);
}

static bool measure(struct run *run, GError **error)
{
	const struct target *target = run->state->target;

	if (!set_up(run, error))
		return false;
	if (target->delay_ns)
		run->start_at = monotonic_ns() + target->delay_ns;
	else if (!start_counting(run, error))
		return false;
	/* A lone command needs no watching, and perfx stays asleep while it runs. */
	if (!measures_command(run->state))
		run->watch_at = monotonic_ns() + WATCH_INTERVAL_NS;
	run->state->workload = run->workload;
	run->exec_failed = run->workload && !workload_release(run->workload, error);
	return !run->exec_failed && follow(run, error) && stop_counting(run, error);
}

static void take_status(struct run *run)
{
	struct stat_state *state = run->state;
	const struct workload_result *result;

	if (run->cut_short) {
		workload_kill(run->workload, SIGTERM);
	} else if (run->workload) {
		result = workload_poll(run->workload);
		if (result->signal)
			stat_output_note(state->output, "'%s' was ended by a signal: %s",
					 *state->options->command, strsignal(result->signal));
		state->status = state->status ? state->status : result->status;
	}
}

static void run_clear(struct run *run)
{
	readings_free(run->readings);
	counters_close(run->counters);
	survivor_watch_free(run->survivors);
	if (run->state->workload)
		workload_wait(g_steal_pointer(&run->state->workload), run->state->signals);
	workload_free(run->workload);
	g_clear_pointer(&run->events, g_ptr_array_unref);
}

static bool show_totals(struct stat_state *state, GError **error)
{
	g_autoptr(bill_t) bill = state->meter ? meter_bill(state->meter) : NULL;
	bool complete = state->options->runs <= 1 ||
			(!state->interrupted && state->totals->runs == state->options->runs) ||
			!target_is_alive(state->target);

	state->has_shown_totals = true;
	count_table_finish(state->totals);
	return stat_output_end(state->output, state->totals, bill, complete, error);
}

/* Runs the command of --pre or --post. No counter is enabled meanwhile. */
static bool run_shell(struct stat_state *state, const char *option, const char *command,
		      GError **error)
{
	char *words[] = { "/bin/sh", "-c", (char *)command, NULL };
	g_autoptr(workload_t) shell = NULL;
	const struct workload_result *result;

	if (!command)
		return true;
	shell = workload_fork(words, -1, state->signals, error);
	if (!shell || !workload_release(shell, error))
		return false;
	while (!(result = workload_poll(shell))) {
		struct caught_signal caught = signals_next(state->signals, -1);

		state->interrupted |= caught.stop;
		if (caught.stop)
			workload_forward(shell, caught);
	}
	return !result->status || fail(error, ECHILD, "the command of %s ended with status %d",
				       option, result->status);
}

/* Returns whether there is another run to do. */
static bool run_once(struct stat_state *state)
{
	struct run run = { state, .start_at = NEVER, .stop_at = NEVER, .interval_at = NEVER,
			   .watch_at = NEVER };
	g_autoptr(GError) error = NULL;
	bool again = false;

	if (run_shell(state, "--pre", state->options->before, &error) && measure(&run, &error)) {
		take_status(&run);
		again = !state->interrupted && state->totals->runs != state->options->runs &&
			target_is_alive(state->target);
		/* Print the totals first: the command may be slow to take its SIGTERM. */
		if (!again)
			show_totals(state, &error);
	}
	if (error)
		state->status =
			say_failure(error, run.exec_failed ? workload_poll(run.workload)->status
							   : EXIT_PERFX_FAILED);
	run_clear(&run);
	if (!error && !run_shell(state, "--post", state->options->after, &error))
		state->status = say_failure(error, EXIT_PERFX_FAILED);
	/* The runs so far are not lost when one of those two commands fails, or is interrupted. */
	again = again && !error && !state->interrupted;
	if (!again && state->totals && state->totals->runs && !state->has_shown_totals)
		show_totals(state, NULL);
	return again;
}

int stat_run(const struct stat_options *options)
{
	struct stat_state state = { options, &options->selection.target, .status = EXIT_DONE };
	g_autoptr(GError) error = NULL;
	const struct target *target = &options->selection.target;
	/* This is first, so that no descriptor of our own can be taken for one of the user's. */
	g_autoptr(control_t) control =
		target->control ? control_open(target->control, &error) : NULL;
	g_autoptr(signals_t) signals = error ? NULL : signals_open(0, &error);
	g_autoptr(stat_output_t) output = stat_output_new(options, wait_for_reader, &state);
	g_autoptr(meter_t) meter =
		options->show_overhead
			? meter_new(&(struct meter_options){ .source = options->source })
			: NULL;

	if (error || !stat_output_check(options, &error))
		return say_failure(error, EXIT_PERFX_FAILED);
	state.signals = signals;
	state.output = output;
	state.meter = meter;
	state.control = control;
	while (run_once(&state))
		continue;
	count_table_free(state.totals);
	return state.status;
}
