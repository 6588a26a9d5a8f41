// SPDX-License-Identifier: GPL-2.0
/*
 * usage: agent timer|switches|counter WORK_MS [PIN_PATH]
 *
 * Plays a profiling agent until it is killed, and works for WORK_MS in each tenth of a second.
 * "timer" takes stacks with BPF at 97 Hz on each CPU, and "switches" at each context switch.
 * "counter" only counts its own time, as a database might. With PIN_PATH, it pins its attachment to
 * the switches there and exits. It prints a line once it is at work. Run it only in a guest.
 */
#include <err.h>
#include <linux/bpf.h>
#include <linux/perf_event.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#define TIMER_HZ 97
#define STACK_BYTES 256
#define MOVE_REGISTER (BPF_ALU64 | BPF_MOV | BPF_X)
#define MOVE_NUMBER (BPF_ALU64 | BPF_MOV | BPF_K)

static union bpf_attr request;

static int send_request(enum bpf_cmd command)
{
	long result = syscall(SYS_bpf, command, &request, sizeof(request));

	if (result < 0)
		err(1, "bpf command %d", command);
	memset(&request, 0, sizeof(request));
	return (int)result;
}

static int load_stack_taker(enum bpf_prog_type type)
{
	static const struct bpf_insn code[] = {
		{ MOVE_REGISTER, BPF_REG_2, BPF_REG_10, 0, 0 },
		{ BPF_ALU64 | BPF_ADD, BPF_REG_2, 0, 0, -STACK_BYTES },
		{ MOVE_NUMBER, BPF_REG_3, 0, 0, STACK_BYTES },
		{ MOVE_NUMBER, BPF_REG_4, 0, 0, 0 },
		{ BPF_JMP | BPF_CALL, 0, 0, 0, BPF_FUNC_get_stack },
		{ MOVE_NUMBER, BPF_REG_0, 0, 0, 0 },
		{ BPF_JMP | BPF_EXIT, 0, 0, 0, 0 },
	};

	request.prog_type = type;
	request.insns = (uintptr_t)code;
	request.insn_cnt = sizeof(code) / sizeof(*code);
	request.license = (uintptr_t) "GPL";
	strcpy(request.prog_name, "take_stack");
	return send_request(BPF_PROG_LOAD);
}

static int open_clock(pid_t pid, int cpu, uint64_t hz)
{
	struct perf_event_attr attr = {
		.type = PERF_TYPE_SOFTWARE,
		.size = sizeof(attr),
		.sample_freq = hz,
		.freq = hz > 0,
	};
	long fd = syscall(SYS_perf_event_open, &attr, pid, cpu, -1, 0);

	if (fd < 0)
		err(1, "perf_event_open");
	return (int)fd;
}

static void attach_to_timers(void)
{
	int program = load_stack_taker(BPF_PROG_TYPE_PERF_EVENT);

	for (int cpu = 0; cpu < sysconf(_SC_NPROCESSORS_ONLN); cpu++) {
		if (ioctl(open_clock(-1, cpu, TIMER_HZ), PERF_EVENT_IOC_SET_BPF, program))
			err(1, "PERF_EVENT_IOC_SET_BPF");
	}
}

static void attach_to_switches(const char *pin_path)
{
	int program = load_stack_taker(BPF_PROG_TYPE_RAW_TRACEPOINT), link;

	request.raw_tracepoint.name = (uintptr_t) "sched_switch";
	request.raw_tracepoint.prog_fd = program;
	link = send_request(BPF_RAW_TRACEPOINT_OPEN);
	if (!pin_path)
		return;
	request.pathname = (uintptr_t)pin_path;
	request.bpf_fd = link;
	send_request(BPF_OBJ_PIN);
	exit(0);
}

int main(int argc, char **argv)
{
	clock_t work;

	if (argc < 3)
		errx(2, "usage: agent timer|switches|counter WORK_MS [PIN_PATH]");
	work = strtol(argv[2], NULL, 10) * (CLOCKS_PER_SEC / 1000);
	if (!strcmp(argv[1], "timer"))
		attach_to_timers();
	else if (!strcmp(argv[1], "switches"))
		attach_to_switches(argv[3]);
	else
		open_clock(0, -1, 0);
	puts("at work");
	fflush(stdout);
	for (;;) {
		for (clock_t end = clock() + work; clock() < end;)
			continue;
		usleep(100000);
	}
}
