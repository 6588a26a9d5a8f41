// SPDX-License-Identifier: GPL-2.0
#include "os/workload.h"

#include "base/clock.h"
#include "os/proc.h"

#include <errno.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
	STATUS_CANNOT_RUN = 126,
	STATUS_NOT_FOUND = 127,
	STATUS_SIGNALLED = 128
};

struct workload {
	char *name;
	pid_t pid;
	/* A byte on this socket starts the child, and a failed exec returns errno. -1 once used. */
	int gate;
	uint64_t released_at;
	bool ended;
	struct workload_result result;
};

static G_NORETURN void run_child(char *const argv[], int gate, int stdout_fd,
				 const struct signals *signals)
{
	char start;
	int cause;

	/* The socket closes with nothing sent if set-up fails or perfx dies. */
	if (read(gate, &start, 1) != 1)
		_exit(STATUS_CANNOT_RUN);
	signals_reset_in_child(signals);
	if (stdout_fd < 0 || dup2(stdout_fd, STDOUT_FILENO) >= 0)
		execvp(argv[0], argv);
	cause = errno;
	send(gate, &cause, sizeof(cause), MSG_NOSIGNAL);
	_exit(cause == ENOENT ? STATUS_NOT_FOUND : STATUS_CANNOT_RUN);
}

struct workload *workload_fork(char *const argv[], int stdout_fd, const struct signals *signals,
			       GError **error)
{
	struct workload *workload;
	int gate[2];
	pid_t pid;

	if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, gate)) {
		fail_errno(error, "cannot start '%s'", argv[0]);
		return NULL;
	}
	pid = fork();
	if (!pid) {
		close(gate[0]);
		run_child(argv, gate[1], stdout_fd, signals);
	}
	if (pid < 0) {
		fail_errno(error, "cannot start '%s'", argv[0]);
		close(gate[0]);
		close(gate[1]);
		return NULL;
	}
	close(gate[1]);
	workload = g_new0(struct workload, 1);
	workload->name = g_strdup(argv[0]);
	workload->pid = pid;
	workload->gate = gate[0];
	return workload;
}

pid_t workload_pid(const struct workload *workload)
{
	return workload->pid;
}

static const struct workload_result *reap(struct workload *workload, int flags)
{
	struct workload_result *result = &workload->result;
	int status;

	if (workload->ended)
		return result;
	if (wait4(workload->pid, &status, flags, &result->usage) != workload->pid)
		return NULL;

	workload->ended = true;
	result->wall_ns = monotonic_ns() - workload->released_at;
	result->cpu_ns = timeval_ns(result->usage.ru_utime) + timeval_ns(result->usage.ru_stime);
	result->signal = WIFSIGNALED(status) ? WTERMSIG(status) : 0;
	result->status = result->signal ? STATUS_SIGNALLED + result->signal : WEXITSTATUS(status);
	return result;
}

bool workload_release(struct workload *workload, GError **error)
{
	int cause = 0;

	workload->released_at = monotonic_ns();
	send(workload->gate, "", 1, MSG_NOSIGNAL);
	/* A successful exec closes the child's end of the socket, and nothing is read. */
	recv(workload->gate, &cause, sizeof(cause), MSG_WAITALL);
	close(workload->gate);
	workload->gate = -1;
	if (!cause)
		return true;

	reap(workload, 0);
	return fail(error, cause, "cannot run '%s': %s", workload->name, g_strerror(cause));
}

const struct workload_result *workload_poll(struct workload *workload)
{
	return reap(workload, WNOHANG);
}

const struct workload_result *workload_wait(struct workload *workload, struct signals *signals)
{
	while (!workload_poll(workload)) {
		struct caught_signal caught = signals_next(signals, -1);

		if (caught.stop)
			workload_forward(workload, caught);
	}
	return &workload->result;
}

void workload_kill(struct workload *workload, int signal)
{
	g_autoptr(GArray) family = NULL;

	/* Once the workload is reaped, its PID may belong to another process. */
	if (workload->ended)
		return;
	family = proc_family(workload->pid);
	for (guint i = 0; i < family->len; i++)
		kill(g_array_index(family, pid_t, i), signal);
}

void workload_forward(struct workload *workload, struct caught_signal caught)
{
	if (!caught.from_terminal || getpgid(workload->pid) != getpgrp())
		workload_kill(workload, caught.number);
}

void workload_free(struct workload *workload)
{
	if (!workload)
		return;
	if (workload->gate >= 0) {
		shutdown(workload->gate, SHUT_RDWR);
		close(workload->gate);
		reap(workload, 0);
	}
	g_free(workload->name);
	g_free(workload);
}
