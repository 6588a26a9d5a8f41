// SPDX-License-Identifier: GPL-2.0
/* Switching, inheriting, deferring and controlling. */
#include "workload.h"

#include <poll.h>
#include <signal.h>
#include <sys/ioctl.h>
#include <sys/resource.h>
#include <unistd.h>

static void start_counter(struct load *load)
{
	load->fd = open_event(dummy_attr(), SELF, ANY);
}

static void start_sched(struct load *load)
{
	start_partner();
	start_counter(load);
}

static __u64 count_switches_out_and_in(struct load *load __attribute__((unused)))
{
	struct rusage usage;

	must(!getrusage(RUSAGE_THREAD, &usage));
	return 2 * (usage.ru_nvcsw + usage.ru_nivcsw);
}

const struct workload load_sched = {
	.kind = PERF_SCHED_OVERHEAD,
	.switches = true,
	.start = start_sched,
	.step = visit_partner,
	.count = count_switches_out_and_in,
};

static void start_inherit(struct load *load)
{
	struct perf_event_attr attr = dummy_attr();

	attr.inherit = 1;
	for (int i = 0; i < 16; i++)
		load->fd = open_event(attr, SELF, ANY);
}

static void fork_and_exit(struct load *load)
{
	fork_and_reap(load);
	load->count += 2;
}

const struct workload load_inherit = {
	.kind = PERF_INHERIT_OVERHEAD,
	.start = start_inherit,
	.step = fork_and_exit,
};

static struct perf_event_attr sample_each_mark(void)
{
	struct perf_event_attr attr = mark_attr();

	attr.sample_period = 1;
	return attr;
}

static void start_wakeup(struct load *load)
{
	struct perf_event_attr attr = sample_each_mark();

	attr.wakeup_events = 1;
	start_with_ring(load, attr);
}

static void wake_reader(struct load *load)
{
	struct pollfd reader = { .fd = load->fd, .events = POLLIN };

	mark(1);
	must(poll(&reader, 1, PATIENCE / MS) == 1);
	count_records(load);
}

/* On PREEMPT_RT wake-ups run in a thread, so the witness watches the CPU. */
static __u64 count_wakeups(struct load *load)
{
	if (!load->witness)
		load->witness = open_event(kprobe_attr("perf_pending_irq"), ANY, home_cpu);
	return event_count(load->witness);
}

const struct workload load_wakeup = {
	.kind = PERF_DEFERRED_OVERHEAD,
	.also = KIND(TRACEPOINT) | KIND(KPROBE),
	.cpu_only = true,
	.start = start_wakeup,
	.step = wake_reader,
	.count = count_wakeups,
};

static volatile sig_atomic_t traps;

static void on_trap(int signal __attribute__((unused)))
{
	traps++;
}

static void start_sigtrap(struct load *load)
{
	struct perf_event_attr attr = sample_each_mark();

	must(signal(SIGTRAP, on_trap) != SIG_ERR);
	attr.sigtrap = 1;
	attr.remove_on_exec = 1;
	load->fd = open_event(attr, SELF, ANY);
}

static void trap(struct load *load)
{
	mark(1);
	load->count = traps;
}

const struct workload load_sigtrap = {
	.kind = PERF_DEFERRED_OVERHEAD,
	.also = KIND(TRACEPOINT),
	.start = start_sigtrap,
	.step = trap,
};

static void start_refresh(struct load *load)
{
	struct perf_event_attr attr = sample_each_mark();

	attr.disabled = 1;
	load->fd = open_event(attr, SELF, ANY);
}

static void use_up_refresh(struct load *load)
{
	must(!ioctl(load->fd, PERF_EVENT_IOC_REFRESH, 1));
	mark(1);
}

static __u64 count_disablings(struct load *load)
{
	return count_calls(load, "perf_pending_disable");
}

const struct workload load_refresh = {
	.kind = PERF_DEFERRED_OVERHEAD,
	.also = KIND(TRACEPOINT) | KIND(KPROBE),
	.start = start_refresh,
	.step = use_up_refresh,
	.count = count_disablings,
};

static void read_counter(struct load *load)
{
	event_count(load->fd);
	load->count++;
}

static void toggle_counter(struct load *load)
{
	disable(load->fd);
	enable(load->fd);
	load->count += 2;
}

static void open_and_close(struct load *load)
{
	close(open_event(dummy_attr(), SELF, ANY));
	load->count += 2;
}

const struct workload load_read = {
	.kind = PERF_CONTROL_OVERHEAD,
	.start = start_counter,
	.step = read_counter,
};

const struct workload load_toggle = {
	.kind = PERF_CONTROL_OVERHEAD,
	.start = start_counter,
	.step = toggle_counter,
};

const struct workload load_install = {
	.kind = PERF_CONTROL_OVERHEAD,
	.start = start_counter,
	.step = open_and_close,
};
