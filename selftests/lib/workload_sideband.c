// SPDX-License-Identifier: GPL-2.0
/* Side-band records. Two events get each one, and that is still one operation. */
#include "workload.h"

#include <fcntl.h>
#include <sched.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#define SIDEBAND_WORKLOAD(name, flag, action, ...)                                             \
	static void start_##name(struct load *load)                                            \
	{                                                                                      \
		struct perf_event_attr attr = dummy_attr();                                    \
		start_partner();                                                               \
		attr.flag = 1;                                                                 \
		start_with_ring(load, attr);                                                   \
		start_with_ring(load, attr);                                                   \
	}                                                                                      \
	const struct workload load_##name = {                                                  \
		.kind = PERF_SB_OVERHEAD, .start = start_##name, .step = (action), __VA_ARGS__ \
	}

static void map_code(struct load *load)
{
	must(!munmap(mmap(NULL, 1, PROT_READ | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0), 1));
	must(ring_count(load->ring, PERF_RECORD_MMAP) == 1);
	load->count++;
}

static void unshare_names(struct load *load __attribute__((unused)))
{
	must(!unshare(CLONE_NEWUTS));
}

static void make_cgroup(struct load *load __attribute__((unused)))
{
	int parent = cgroup_open("");

	must(!mkdirat(parent, "brief", 0700) && !unlinkat(parent, "brief", AT_REMOVEDIR));
	close(parent);
}

/* The program stays loaded, since the kernel may unload it from another task. */
static void load_program(struct load *load __attribute__((unused)))
{
	load_idle_program(BPF_PROG_TYPE_KPROBE);
}

/* The first event of a kind, and the last, flip a static key. */
static void patch_kernel(struct load *load __attribute__((unused)))
{
	close(open_event(software_attr(PERF_COUNT_SW_PAGE_FAULTS_MAJ), SELF, ANY));
}

SIDEBAND_WORKLOAD(text_poke, text_poke, patch_kernel, .count = count_records);
SIDEBAND_WORKLOAD(mmap, mmap, map_code, .also = KIND(DEFERRED));
SIDEBAND_WORKLOAD(comm, comm, rename_self, .count = count_records);
SIDEBAND_WORKLOAD(fork_record, task, fork_and_reap, .count = count_records, .also = KIND(INHERIT));
SIDEBAND_WORKLOAD(namespaces, namespaces, unshare_names, .count = count_records);
SIDEBAND_WORKLOAD(cgroup_record, cgroup, make_cgroup, .count = count_records);
SIDEBAND_WORKLOAD(switch_record, context_switch, visit_partner, .count = count_records,
		  .switches = true);
SIDEBAND_WORKLOAD(ksymbol, ksymbol, load_program, .count = count_records);
SIDEBAND_WORKLOAD(bpf, bpf_event, load_program, .count = count_records);
