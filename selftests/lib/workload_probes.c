// SPDX-License-Identifier: GPL-2.0
/* Software events, tracepoints and probes, each of which counts its own hits. */
#include "workload.h"

#include <fcntl.h>
#include <link.h>
#include <linux/hw_breakpoint.h>
#include <stdint.h>
#include <sys/mman.h>
#include <unistd.h>

/* Where the kprobe and uprobe PMUs keep "retprobe" in attr.config. */
#define RETPROBE 1

static __u64 count_hits(struct load *load)
{
	return event_count(load->fd);
}

#define PROBE_WORKLOAD(name, its_kind, attr, action, ...)                         \
	static void start_##name(struct load *load)                               \
	{                                                                         \
		load->fd = open_event(attr, SELF, ANY);                           \
	}                                                                         \
	const struct workload load_##name = { .kind = PERF_##its_kind##_OVERHEAD, \
					      .start = start_##name,              \
					      .step = (action),                   \
					      .count = count_hits,                \
					      __VA_ARGS__ }

static void fault(struct load *load __attribute__((unused)))
{
	char *page = mmap(NULL, 1, PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	must(page != MAP_FAILED);
	*page = 1;
	munmap(page, 1);
}

static void make_mark(struct load *load __attribute__((unused)))
{
	mark(1);
}

/* The function is called through a pointer, so it has a symbol on every architecture. */
static struct perf_event_attr null_seek_attr(__u64 config)
{
	struct perf_event_attr attr = kprobe_attr("null_lseek");

	attr.config = config;
	return attr;
}

static void seek_null(struct load *load __attribute__((unused)))
{
	static int null;

	if (!null)
		null = open("/dev/null", O_RDONLY);
	must(lseek(null, 0, SEEK_SET) == 0);
}

static volatile long watched;

static __attribute__((noinline)) void write_watched(struct load *load __attribute__((unused)))
{
	watched = 1;
}

/* The first object is the program itself. */
static int address_to_offset(struct dl_phdr_info *object, size_t size __attribute__((unused)),
			     void *argument)
{
	__u64 *place = argument;

	for (int i = 0; i < object->dlpi_phnum; i++) {
		typeof(object->dlpi_phdr) segment = &object->dlpi_phdr[i];
		__u64 within = *place - object->dlpi_addr - segment->p_vaddr;

		if (segment->p_type == PT_LOAD && within < segment->p_filesz) {
			*place = segment->p_offset + within;
			return 1;
		}
	}
	return -1;
}

static struct perf_event_attr uprobe_attr(__u64 config)
{
	static const char path[] = "/proc/self/exe";
	struct perf_event_attr attr = software_attr(config);

	attr.type = read_number("/sys/bus/event_source/devices/uprobe/type");
	attr.uprobe_path = (uintptr_t)path;
	attr.probe_offset = (uintptr_t)write_watched;
	must(dl_iterate_phdr(address_to_offset, &attr.probe_offset) == 1);
	return attr;
}

static struct perf_event_attr watchpoint_attr(void)
{
	struct perf_event_attr attr = software_attr(0);

	attr.type = PERF_TYPE_BREAKPOINT;
	attr.bp_type = HW_BREAKPOINT_W;
	attr.bp_addr = (uintptr_t)&watched;
	attr.bp_len = sizeof(watched);
	attr.exclude_kernel = 1;
	return attr;
}

PROBE_WORKLOAD(page_fault, SWEVENT, software_attr(PERF_COUNT_SW_PAGE_FAULTS), fault);
PROBE_WORKLOAD(tracepoint, TRACEPOINT, tracepoint_attr("task/task_rename"), rename_self);
PROBE_WORKLOAD(sys_enter, TRACEPOINT, mark_attr(), make_mark);
PROBE_WORKLOAD(sys_exit, TRACEPOINT, tracepoint_attr("syscalls/sys_exit_sched_get_priority_min"),
	       make_mark);
PROBE_WORKLOAD(kprobe, KPROBE, null_seek_attr(0), seek_null);
PROBE_WORKLOAD(kretprobe, KPROBE, null_seek_attr(RETPROBE), seek_null);
PROBE_WORKLOAD(uprobe, UPROBE, uprobe_attr(0), write_watched);
PROBE_WORKLOAD(uretprobe, UPROBE, uprobe_attr(RETPROBE), write_watched);
PROBE_WORKLOAD(breakpoint, BREAKPOINT, watchpoint_attr(), write_watched);

static void start_switch_event(struct load *load)
{
	start_partner();
	load->fd = open_event(software_attr(PERF_COUNT_SW_CONTEXT_SWITCHES), SELF, ANY);
}

const struct workload load_switch_event = {
	.kind = PERF_SWEVENT_OVERHEAD,
	.start = start_switch_event,
	.step = visit_partner,
	.count = count_hits,
};

/* This tracepoint is also delivered to the events of the task that is woken. */
static void start_wakee(struct load *load)
{
	load->fd = open_event(tracepoint_attr("sched/sched_wakeup"), start_partner(), home_cpu);
}

const struct workload load_wakee = {
	.kind = PERF_TRACEPOINT_OVERHEAD,
	.cpu_only = true,
	.start = start_wakee,
	.step = visit_partner,
	.count = count_hits,
};
