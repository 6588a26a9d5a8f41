// SPDX-License-Identifier: GPL-2.0
/*
 * Advice and --budget scale bill_cost.sampling_ns with the rate, so work that perfx does once, or
 * once for each file, must stay out of it. These tests make that work dwarf the handling of
 * samples.
 */
#include <fcntl.h>
#include <glib/gstdio.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/clock.h"
#include "events/parse.h"
#include "record/recorder.h"
#include "tests/unit/test.h"

#define MAPPINGS 40000

static pid_t subject;
static char *folder;

/* Mappings of one page of a file cannot be merged. */
G_NORETURN static void map_and_spin(int ready)
{
	int fd = open("/proc/self/exe", O_RDONLY);

	prctl(PR_SET_PDEATHSIG, SIGKILL);
	for (int i = 0; i < MAPPINGS; i++) {
		if (mmap(NULL, 1, PROT_READ | PROT_EXEC, MAP_PRIVATE, fd, 0) == MAP_FAILED)
			_exit(1);
	}
	if (write(ready, "", 1) != 1)
		_exit(1);
	for (;;)
		continue;
}

static int start_subject(void **state G_GNUC_UNUSED)
{
	int ready[2];
	char byte;

	folder = g_dir_make_tmp("perfx-test-XXXXXX", NULL);
	if (!folder || pipe(ready))
		return -1;
	/* Without a calibration, the recorder's time is all that the bill has to scale. */
	g_setenv("PERFX_STATE_DIR", folder, true);
	subject = fork();
	if (!subject)
		map_and_spin(ready[1]);
	close(ready[1]);
	return read(ready[0], &byte, 1) == 1 ? close(ready[0]) : -1;
}

static int stop_subject(void **state G_GNUC_UNUSED)
{
	g_autoptr(GDir) files = g_dir_open(folder, 0, NULL);

	if (subject > 0 && !kill(subject, SIGKILL))
		waitpid(subject, NULL, 0);
	for (const char *name; (name = g_dir_read_name(files));) {
		g_autofree char *path = g_build_filename(folder, name, NULL);

		g_unlink(path);
	}
	g_rmdir(folder);
	g_free(folder);
	return 0;
}

static struct bill *record_subject(uint64_t duration_ms, uint64_t rotation_ms)
{
	g_autoptr(GArray) pids = g_array_new(false, false, sizeof(pid_t));
	g_autofree char *path = g_build_filename(folder, "perf.data", NULL);
	g_autoptr(GPtrArray) events = events_new();
	struct target target = { .pids = pids, .duration_ns = duration_ms * NS_PER_MS };
	struct recorder_options options = {
		.events = events,
		.target = &target,
		.sampling.frequency = 200,
		.file = { .path = path, .rotation.every_ns = rotation_ms * NS_PER_MS },
		.overhead_source = OVERHEAD_NONE,
	};
	g_autoptr(recorder_t) recorder = NULL;

	g_array_append_val(pids, subject);
	assert_true(events_parse(events, "cpu-clock:u", NULL, NULL));
	recorder = recorder_new(&options, NULL);
	assert_non_null(recorder);
	assert_true(recorder_run(recorder, NULL));
	assert_true(recorder_result(recorder)->samples > 0);
	return recorder_take_bill(recorder);
}

static void assert_small_part(double part_ns, double whole_ns)
{
	if (!(part_ns > 0 && part_ns < whole_ns / 5))
		fail_msg("%.0f ns is no small part of %.0f ns", part_ns, whole_ns);
}

TEST(scanning_the_maps_at_attach_is_set_up)
{
	/* A bill's set-up time starts with the process. */
	double before_ns = (double)own_cpu_ns();
	g_autoptr(bill_t) bill = record_subject(300, 0);

	assert_small_part(bill->cost.recorder_ns, bill->setup_ns - before_ns);
}

TEST(scanning_them_for_each_file_is_billed_but_does_not_follow_the_rate)
{
	g_autoptr(bill_t) bill = record_subject(600, 200);

	assert_small_part(bill->cost.sampling_ns, bill->cost.recorder_ns);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(scanning_the_maps_at_attach_is_set_up),
		cmocka_unit_test(
			scanning_them_for_each_file_is_billed_but_does_not_follow_the_rate),
	};

	return cmocka_run_group_tests(tests, start_subject, stop_subject);
}
