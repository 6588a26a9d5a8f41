// SPDX-License-Identifier: GPL-2.0
/*
 * listeners COUNT CPU|task COMMAND...
 *
 * Runs a command while COUNT other listeners are open on a CPU, or on the command's own task.
 */
#include <err.h>
#include <linux/perf_event.h>
#include <linux/perf_overhead.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

int main(int argc, char **argv)
{
	struct perf_event_attr attr = { .type = PERF_TYPE_SOFTWARE,
					.size = sizeof(attr),
					.config = PERF_COUNT_SW_DUMMY };
	long cpu;

	if (argc < 4)
		errx(2, "usage: listeners COUNT CPU|task COMMAND...");
	cpu = strcmp(argv[2], "task") ? strtol(argv[2], NULL, 10) : -1;
	((__u8 *)&attr)[PERF_ATTR_OVERHEAD_BYTE] = PERF_ATTR_OVERHEAD_MASK;
	for (long count = strtol(argv[1], NULL, 10); count > 0; count--) {
		if (syscall(SYS_perf_event_open, &attr, cpu < 0 ? 0 : -1, cpu, -1, 0) < 0)
			err(2, "cannot open a listener");
	}
	execvp(argv[3], argv + 3);
	err(127, "%s", argv[3]);
}
