// SPDX-License-Identifier: GPL-2.0
/*
 * Races everything that can happen to a listener against NMIs and multiplexing.
 *
 *	stress [--seconds N] [--seed N]
 *
 * A run is a series of rounds, and between two of them nobody listens. In each,
 * workers act at random while an auditor samples, multiplexes, takes CPUs away
 * and checks what its own listeners write. The seed fixes each process's
 * choices; their interleaving is the machine's.
 */
#include <fcntl.h>
#include <getopt.h>
#include <sched.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/wait.h>

#include "kselftest.h"
#include "stress.h"

#define ROUND (10 * SECOND)
#define ROUND_ACTIONS 500
#define HANG_SECONDS 600
#define MAX_CPUS 8
#define COUNTERS 9
#define KMEMLEAK "/sys/kernel/debug/kmemleak"

struct audit {
	int listener, counters[COUNTERS];
	struct ring *ring;
	struct totals last_written, last_read;
};

struct stress *stress;

void seed_random(__u64 seed)
{
	srandom(seed ^ seed >> 32);
}

unsigned int draw(unsigned int limit)
{
	return random() % limit;
}

void check_totals(struct totals *last, const struct totals *totals)
{
	__u64 passed = now() - stress->round_start;

	must(total_time(totals) <= passed);
	must(totals->head.time_enabled <= passed);
	if (last->head.id == totals->head.id && last->head.cpu == totals->head.cpu) {
		must(totals->head.time_enabled >= last->head.time_enabled);
		for (int i = 0; i < KINDS; i++) {
			must(totals->kind[i].count >= last->kind[i].count);
			must(totals->kind[i].time >= last->kind[i].time);
			must(totals->kind[i].nested >= last->kind[i].nested);
			must(totals->kind[i].foreign >= last->kind[i].foreign);
		}
		for (int i = 0; i < PERF_OVERHEAD_BUCKETS; i++)
			must(totals->bucket[i] >= last->bucket[i]);
	}
	*last = *totals;
}

static void start_audit(struct audit *audit, int cpu)
{
	struct perf_event_attr sampler =
		have_pmu() ? cycles_attr(0) : software_attr(PERF_COUNT_SW_CPU_CLOCK);

	sampler.sample_period = 20 * MS;
	sampler.sample_type = PERF_SAMPLE_CALLCHAIN;
	sampler.pinned = 1;
	audit->listener = open_event(listening(sampler), ANY, cpu);
	audit->ring = ring_map(audit->listener, 16);
	set_interval(audit->listener, 50 * MS);
	for (int i = 0; i < COUNTERS; i++)
		audit->counters[i] = try_open(cycles_attr(0), ANY, cpu, -1, 0);
}

static void check_audit(struct audit *audit, int cpu)
{
	struct totals totals;
	const void *record;

	while ((record = ring_next_of(audit->ring, PERF_RECORD_OVERHEAD))) {
		totals = parse_totals(record);
		must(totals.head.cpu == cpu);
		check_totals(&audit->last_written, &totals);
		tally(&stress->records, 1);
	}
	totals = read_cpu_totals(audit->listener, cpu);
	check_totals(&audit->last_read, &totals);
}

static void end_audit(struct audit *audit, int cpu)
{
	check_audit(audit, cpu);
	for (int i = 0; i < KINDS; i++)
		tally(&stress->kinds[i], audit->last_read.kind[i].count);
	for (int i = 0; i < COUNTERS; i++)
		close(audit->counters[i]);
	munmap(audit->ring->page, audit->ring->page->data_offset + audit->ring->page->data_size);
	free(audit->ring);
	close(audit->listener);
}

static void replug(struct audit *audit, int cpu)
{
	if (!set_online(cpu, false))
		return;
	end_audit(audit, cpu);
	nap(draw(100) * MS);
	must(set_online(cpu, true));
	start_audit(audit, cpu);
	tally(&stress->hotplugs, 1);
}

/* A round lasts until it has done its work, however slow the machine. */
static void audit_round(void)
{
	static struct audit audits[MAX_CPUS];
	__u64 next_replug = ROUND_ACTIONS / 2;

	for (int cpu = 0; cpu < stress->cpus; cpu++)
		start_audit(&audits[cpu], cpu);
	while (now() < stress->round_start + ROUND || stress->round_actions < ROUND_ACTIONS) {
		nap(200 * MS);
		for (int cpu = 0; cpu < stress->cpus; cpu++)
			check_audit(&audits[cpu], cpu);
		if (stress->cpus > 1 && stress->round_actions > next_replug) {
			int cpu = 1 + draw(stress->cpus - 1);

			replug(&audits[cpu], cpu);
			next_replug = stress->round_actions + draw(ROUND_ACTIONS);
		}
	}
	__atomic_store_n(&stress->round_over, true, __ATOMIC_RELAXED);
	for (int cpu = 0; cpu < stress->cpus; cpu++)
		end_audit(&audits[cpu], cpu);
}

static int worker_main(void *seed)
{
	seed_random(*(__u64 *)seed);
	work();
	_exit(0);
}

static void run_round(__u64 seed)
{
	static char stack[1 << 20] __attribute__((aligned(16)));

	alarm(HANG_SECONDS);
	for (int i = 0; i < WORKERS; i++, seed++)
		stress->workers[i] =
			clone(worker_main, stack + sizeof(stack), CLONE_FILES | SIGCHLD, &seed);
	seed_random(seed);
	audit_round();
	for (int i = 0; i < WORKERS; i++)
		reap(stress->workers[i]);
	_exit(0);
}

static bool run_rounds(__u64 seconds, __u64 seed)
{
	__u64 end = now() + seconds * SECOND;

	for (unsigned int round = 0; now() < end; round++) {
		pid_t auditor;
		int status;

		stress->round_start = now();
		stress->round_actions = 0;
		stress->round_over = false;
		fflush(stdout);
		auditor = fork();
		if (!auditor)
			run_round(seed * 1000003 + (__u64)round * (WORKERS + 1));
		must(waitpid(auditor, &status, 0) == auditor);
		if (status) {
			stress->round_over = true;
			ksft_print_msg("round %u %s\n", round,
				       WTERMSIG(status) == SIGALRM ? "hung" : "failed");
			return false;
		}
		ksft_print_msg("round %u: %llu actions in %llu s\n", round, stress->round_actions,
			       (now() - stress->round_start) / SECOND);
	}
	return true;
}

static __u32 count_accounts(void)
{
	int listener = open_listener(SELF, ANY);
	__u32 rows = read_accounts(listener)->nr;

	close(listener);
	return rows;
}

/* The last reference to an event may be dropped a grace period after its descriptor. */
static bool accounts_return_to(__u32 rows)
{
	__u64 deadline = now() + PATIENCE;

	while (count_accounts() > rows && now() < deadline)
		nap(100 * MS);
	return count_accounts() <= rows;
}

/* kmemleak reports only what is five seconds old, and was unchanged between two scans. */
static void report_kmemleak(void)
{
	int fd = open(KMEMLEAK, O_RDWR);
	char report[4096];
	ssize_t length;

	if (fd < 0 || write(fd, "scan", 4) < 0) {
		ksft_test_result_skip("kmemleak is off\n");
		return;
	}
	nap(6 * SECOND);
	must(write(fd, "scan", 4) == 4);
	length = pread(fd, report, sizeof(report), 0);
	must(length >= 0);
	printf("%.*s", (int)length, report);
	ksft_test_result(!length, "kmemleak finds nothing\n");
}

static bool allow_failed_allocations(void)
{
	return write_number("/sys/kernel/debug/failslab/verbose", 0) &&
	       write_number("/sys/kernel/debug/failslab/ignore-gfp-wait", 0);
}

static bool was_exercised(void)
{
	unsigned int wanted =
		KIND(SB) | KIND(TIMER) | KIND(UNWIND) | KIND(SCHED) | KIND(INHERIT) | KIND(CONTROL);
	bool all = stress->readings && stress->records && (stress->hotplugs || stress->cpus == 1);

	if (have_pmu())
		wanted |= KIND(NMI) | KIND(MUX);
	print_actions();
	ksft_print_msg("%10llu readings checked\n", stress->readings);
	ksft_print_msg("%10llu records checked\n", stress->records);
	ksft_print_msg("%10llu CPUs replugged\n", stress->hotplugs);
	for (int i = 0; i < KINDS; i++) {
		ksft_print_msg("%10llu operations of kind %d\n", stress->kinds[i], i);
		all &= stress->kinds[i] || !(wanted & 1U << i);
	}
	return all;
}

static void parse_arguments(int argc, char **argv, __u64 *seconds, __u64 *seed)
{
	static const struct option options[] = {
		{ "seconds", required_argument, NULL, 't' },
		{ "seed", required_argument, NULL, 's' },
		{ "exit", no_argument, NULL, 'x' }, /* what the workers exec */
		{ 0 },
	};
	char *rest = NULL;
	int option;

	while ((option = getopt_long(argc, argv, "", options, NULL)) != -1) {
		if (option == 'x')
			_exit(0);
		if (option != '?')
			*(option == 't' ? seconds : seed) = strtoull(optarg, &rest, 0);
		if (option == '?' || *rest)
			ksft_exit_fail_msg("usage: stress [--seconds N] [--seed N]\n");
	}
}

int main(int argc, char **argv)
{
	__u64 seconds = 30, seed = 1;
	long long tainted;
	bool failslab;
	__u32 rows;

	parse_arguments(argc, argv, &seconds, &seed);
	ksft_print_header();
	if (access(PERF_OVERHEAD_SYSFS, F_OK) || geteuid() || !have_cgroups())
		ksft_exit_skip("needs root, cgroup2 and CONFIG_PERF_EVENTS_OVERHEAD\n");
	ksft_set_plan(6);

	stress = mmap(NULL, sizeof(*stress), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1,
		      0);
	must(stress != MAP_FAILED);
	stress->cpus = sysconf(_SC_NPROCESSORS_ONLN);
	if (stress->cpus > MAX_CPUS)
		stress->cpus = MAX_CPUS;
	claim_machine();
	failslab = allow_failed_allocations();
	tainted = read_number("/proc/sys/kernel/tainted");
	rows = count_accounts();
	ksft_print_msg("seed %llu, %llu s, %d CPUs\n", seed, seconds, stress->cpus);

	ksft_test_result(run_rounds(seconds, seed),
			 "nothing hangs, totals only grow, and no CPU pays more than has passed\n");
	ksft_test_result(was_exercised(), "the races were run\n");
	if (failslab)
		ksft_test_result(stress->failed_allocations, "%llu allocations were failed\n",
				 stress->failed_allocations);
	else
		ksft_test_result_skip("no CONFIG_FAILSLAB\n");
	ksft_test_result(accounts_return_to(rows), "no account is left behind\n");
	report_kmemleak();
	ksft_test_result(read_number("/proc/sys/kernel/tainted") == tainted,
			 "the kernel did not warn\n");
	ksft_exit(!ksft_get_fail_cnt());
}
