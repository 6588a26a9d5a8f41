// SPDX-License-Identifier: GPL-2.0
/* Listeners across fork, clone, exec and exit. */
#include <pthread.h>

#include "lib/workload.h"
#include "overhead.h"

static struct perf_event_attr family_attr(void)
{
	struct perf_event_attr attr = listening(dummy_attr());

	attr.inherit = 1;
	return attr;
}

/* Makes @times marks in a child, and as many in each of @generations - 1 below it. */
static void mark_in_descendants(int generations, unsigned int times)
{
	int depth = 0;

	for (; depth < generations; depth++) {
		pid_t child = fork();

		if (child) {
			reap(child);
			break;
		}
		mark(times);
	}
	if (depth)
		_exit(0);
}

static void *mark_hundred(void *unused)
{
	mark(100);
	return unused;
}

static void mark_in_thread(void)
{
	pthread_t thread;

	must(!pthread_create(&thread, NULL, mark_hundred, NULL) && !pthread_join(thread, NULL));
}

static void mark_around_exec(unsigned int before)
{
	pid_t child = fork();

	if (!child) {
		mark(before);
		exec_marker();
	}
	reap(child);
}

TEST(descendants_are_heard_only_on_request)
{
	struct perf_event_attr threads_attr = family_attr();
	int alone, family, threads;

	threads_attr.inherit_thread = 1;
	alone = open_listener(SELF, ANY);
	family = open_event(family_attr(), SELF, ANY);
	threads = open_event(threads_attr, SELF, ANY);
	watch_marks();

	mark(1);
	mark_in_descendants(3, 10);
	mark_in_thread();
	EXPECT_EQ(1, marks_heard(alone));
	EXPECT_EQ(131, marks_heard(family));
	EXPECT_EQ(101, marks_heard(threads));
}

TEST(earlier_children_are_not_heard)
{
	pid_t child = fork_held();
	int family;

	if (!child)
		exec_marker();
	family = open_event(family_attr(), SELF, ANY);
	watch_marks();
	run_to_end(child);
	EXPECT_EQ(0, marks_heard(family));
}

TEST(enable_on_exec_starts_one_copy)
{
	struct perf_event_attr attr = family_attr();
	int listener;

	attr.disabled = 1;
	attr.enable_on_exec = 1;
	listener = open_event(attr, SELF, ANY);
	watch_marks();
	mark(1000);
	mark_around_exec(100);
	mark(1000);
	mark_in_descendants(1, 1000);
	EXPECT_EQ(MARKS_AFTER_EXEC, marks_heard(listener));
}

TEST(enable_on_exec_starts_the_listener_itself)
{
	struct perf_event_attr attr = listening(dummy_attr());
	pid_t child = fork_held();
	int listener;

	if (!child) {
		mark(100);
		exec_marker();
	}
	attr.disabled = 1;
	attr.enable_on_exec = 1;
	listener = open_event(attr, child, ANY);
	watch_marks();
	run_to_end(child);
	EXPECT_EQ(MARKS_AFTER_EXEC, marks_heard(listener));
}

TEST(remove_on_exec_stops_one_copy)
{
	struct perf_event_attr attr = family_attr();
	int removed, kept = open_event(attr, SELF, ANY);

	attr.remove_on_exec = 1;
	removed = open_event(attr, SELF, ANY);
	watch_marks();
	mark_around_exec(100);
	mark(1000);
	EXPECT_EQ(1100, marks_heard(removed));
	EXPECT_EQ(1100 + MARKS_AFTER_EXEC, marks_heard(kept));
}

TEST(disable_and_enable_reach_the_copies)
{
	int family = open_event(family_attr(), SELF, ANY);
	pid_t unheard = held_marker(1), heard = held_marker(10);

	watch_marks();
	disable(family);
	run_to_end(unheard);
	enable(family);
	run_to_end(heard);
	EXPECT_EQ(10, marks_heard(family));
}

TEST(fork_exec_and_exit_are_an_operation_each)
{
	int family = open_event(family_attr(), SELF, ANY), alone = open_listener(SELF, ANY);

	for (int i = 0; i < 3; i++)
		mark_around_exec(0);
	EXPECT_EQ(9, read_totals(family).kind[PERF_INHERIT_OVERHEAD].count);
	EXPECT_EQ(3, read_totals(alone).kind[PERF_INHERIT_OVERHEAD].count);
}

TEST(tearing_down_an_event_that_never_ran_is_counted)
{
	struct perf_event_attr attr = dummy_attr();
	int listener = open_listener(ANY, home_cpu);
	pid_t child = held_marker(0);

	attr.disabled = 1;
	open_event(attr, child, ANY);
	run_to_end(child);
	EXPECT_EQ(1, read_totals(listener).kind[PERF_INHERIT_OVERHEAD].count);
}

/* Exit drops the task's context before the records are written. */
TEST(exit_records_are_heard_by_the_task)
{
	struct perf_event_attr attr = dummy_attr();
	pid_t child = fork_held();
	struct ring *of_task, *of_cpu;
	int listener;

	if (!child)
		_exit(0);
	attr.task = 1;
	of_task = ring_map(open_event(attr, child, ANY), 1);
	of_cpu = ring_map(open_event(attr, ANY, home_cpu), 8);
	listener = open_listener(child, ANY);
	run_to_end(child);

	EXPECT_EQ(1, ring_count(of_task, PERF_RECORD_EXIT));
	EXPECT_GE(ring_count(of_cpu, PERF_RECORD_EXIT), 1);
	/* The two records are written at different stages of the exit. */
	EXPECT_BETWEEN(1, read_totals(listener).kind[PERF_SB_OVERHEAD].count, 2);
}

/* Between a task and its clone, the scheduler trades contexts instead of switching them. */
TEST(swapped_contexts_keep_counting)
{
	int family = open_event(family_attr(), SELF, ANY);
	struct totals heard;

	watch_marks();
	start_partner();
	for (int i = 0; i < 25; i++) {
		mark(1);
		visit_partner(NULL);
	}
	heard = read_totals(family);
	EXPECT_EQ(25, heard.MARKS.count);
	EXPECT_GE(heard.kind[PERF_SCHED_OVERHEAD].count, 25 * 4);
}

TEST(copies_write_the_family_totals)
{
	int family = open_event(family_attr(), SELF, home_cpu);
	struct ring *ring = ring_map(family, 32);
	const void *record;
	struct totals seen;
	pid_t child;

	set_interval(family, MS);
	watch_marks();
	mark(10);
	child = fork();
	if (!child) {
		/* A record may not be due at the mark, but one is by the exit. */
		mark(1);
		spin(20 * MS);
		_exit(0);
	}
	reap(child);

	do {
		record = ring_next_of(ring, PERF_RECORD_OVERHEAD);
		seen = parse_totals(record);
		EXPECT_EQ(event_id(family), seen.head.id);
	} while (seen.MARKS.count < 11);
	EXPECT_EQ(11, seen.MARKS.count);
}

TEST(time_enabled_adds_up_the_family)
{
	struct perf_event_attr attr = software_attr(PERF_COUNT_SW_TASK_CLOCK);
	__u64 elapsed = now(), running, enabled;
	int family = open_event(family_attr(), SELF, ANY), clock;
	pid_t child;

	attr.inherit = 1;
	clock = open_event(attr, SELF, ANY);
	child = fork();
	if (!child) {
		spin(50 * MS);
		_exit(0);
	}
	reap(child);
	running = event_count(clock);
	enabled = read_totals(family).head.time_enabled;
	EXPECT_BETWEEN(running * 3 / 4, enabled, AT_MOST(now() - elapsed));
}

TEST(closing_takes_the_copies_away)
{
	int family = open_event(family_attr(), SELF, ANY), cpu = open_listener(ANY, home_cpu);
	pid_t child = fork();

	if (!child) {
		close(family);
		raise(SIGSTOP);
		mark(10);
		_exit(0);
	}
	ASSERT_EQ(child, waitpid(child, NULL, WUNTRACED));
	close(family);
	watch_marks();
	run_to_end(child);
	EXPECT_EQ(10, marks_heard(cpu));
}
