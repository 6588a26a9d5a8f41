// SPDX-License-Identifier: GPL-2.0
#include "os/bpf.h"

#include "base/sysfs.h"
#include "os/proc.h"

#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

int bpf_call(enum bpf_cmd command, union bpf_attr *request)
{
	return (int)syscall(SYS_bpf, command, request, sizeof(*request));
}

/* The kernel wants zeroes in all the rest of the union, which an initializer does not promise. */
static union bpf_attr *cleared(union bpf_attr *request)
{
	return memset(request, 0, sizeof(*request));
}

bool bpf_next_program(uint32_t *id)
{
	union bpf_attr request;

	cleared(&request)->start_id = *id;
	if (bpf_call(BPF_PROG_GET_NEXT_ID, &request))
		return false;
	*id = request.next_id;
	return true;
}

bool bpf_describe_descriptor(int fd, struct bpf_prog_info *info)
{
	union bpf_attr request;

	memset(info, 0, sizeof(*info));
	cleared(&request)->info.bpf_fd = fd;
	request.info.info_len = sizeof(*info);
	request.info.info = (uintptr_t)info;
	return !bpf_call(BPF_OBJ_GET_INFO_BY_FD, &request);
}

bool bpf_describe_program(uint32_t id, struct bpf_prog_info *info)
{
	union bpf_attr request;
	bool described;
	int fd;

	cleared(&request)->prog_id = id;
	fd = bpf_call(BPF_PROG_GET_FD_BY_ID, &request);
	if (fd < 0)
		return false;
	described = bpf_describe_descriptor(fd, info);
	close(fd);
	return described;
}

int bpf_start_timing(void)
{
	union bpf_attr request;

	cleared(&request)->enable_stats.type = BPF_STATS_RUN_TIME;
	return bpf_call(BPF_ENABLE_STATS, &request);
}

/* Returns the program that the descriptor @fd of the process @pid holds, or 0. */
static uint32_t program_behind(pid_t pid, const char *fd)
{
	g_autofree char *path = g_strdup_printf("/proc/%d/fd/%s", pid, fd);
	g_autofree char *target = g_file_read_link(path, NULL);
	g_autofree char *details = NULL;
	union bpf_attr request;
	const char *line;

	if (!g_strcmp0(target, "anon_inode:[perf_event]")) {
		cleared(&request)->task_fd_query.pid = pid;
		request.task_fd_query.fd = strtoul(fd, NULL, 10);
		return bpf_call(BPF_TASK_FD_QUERY, &request) ? 0 : request.task_fd_query.prog_id;
	}
	if (!target || !g_str_has_prefix(target, "anon_inode:bpf"))
		return 0;
	details = sysfs_text("/proc/%d/fdinfo/%s", pid, fd);
	line = details ? strstr(details, "\nprog_id:") : NULL;
	return line ? strtoul(line + strlen("\nprog_id:"), NULL, 10) : 0;
}

GHashTable *bpf_find_holders(void)
{
	GHashTable *holders = g_hash_table_new(NULL, NULL);
	g_autoptr(GArray) processes = proc_processes();

	/* A child that inherited a descriptor usually has the higher ID, and so gives way. */
	for (guint i = processes->len; i-- > 0;) {
		pid_t pid = g_array_index(processes, pid_t, i);
		g_autoptr(GPtrArray) fds = pid == getpid() ? NULL : sysfs_names("/proc/%d/fd", pid);

		for (guint k = 0; fds && k < fds->len; k++) {
			uint32_t id = program_behind(pid, fds->pdata[k]);

			if (id)
				g_hash_table_insert(holders, GUINT_TO_POINTER(id),
						    GINT_TO_POINTER(pid));
		}
	}
	return holders;
}
