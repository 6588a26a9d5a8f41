// SPDX-License-Identifier: GPL-2.0
/*
 * What the bats tests run as "perfx". It runs $PERFX_BINARY and ends as that did. A status other
 * than 0 or $PERFX_MAY_EXIT is also written to a log, with which harness.bash fails the test. So a
 * failure counts even where the shell drops the status, as in [ "$(perfx ...)" = 1 ].
 */
#include <err.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

/* The log is inherited, not opened by name, so that a test may change the user. */
#define LOG_FD 9
/* No test expects this status of perfx. */
#define EXIT_BROKEN 99

static pid_t start(const char *binary, char **argv, const sigset_t *mask)
{
	pid_t parent = getpid();
	pid_t child = fork();

	if (child < 0)
		err(EXIT_BROKEN, "fork");
	if (child)
		return child;
	/* SIGKILL cannot be forwarded, so the kernel has to pass it on. */
	if (prctl(PR_SET_PDEATHSIG, SIGKILL) || getppid() != parent)
		_exit(EXIT_BROKEN);
	sigprocmask(SIG_SETMASK, mask, NULL);
	execv(binary, argv);
	err(EXIT_BROKEN, "cannot run %s", binary);
}

/* Returns the child's status as a shell would give it. */
static int forward_signals_until_exit(pid_t child, const sigset_t *blocked)
{
	siginfo_t info;
	pid_t ended;
	int status;

	while (!(ended = waitpid(child, &status, WNOHANG))) {
		/* A terminal's signal has reached the child already. */
		if (sigwaitinfo(blocked, &info) > 0 && info.si_code == SI_USER)
			kill(child, info.si_signo);
	}
	if (ended < 0)
		err(EXIT_BROKEN, "waitpid");
	return WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status);
}

static void log_failure(int status, char **argv)
{
	dprintf(LOG_FD, "unexpected status %d: perfx", status);
	while (*++argv)
		dprintf(LOG_FD, " %s", *argv);
	dprintf(LOG_FD, "\n");
}

int main(int argc, char **argv)
{
	const char *binary = getenv("PERFX_BINARY");
	const char *allowed = getenv("PERFX_MAY_EXIT");
	sigset_t all, original;
	int status;

	if (!argc || !binary || fcntl(LOG_FD, F_GETFD) < 0)
		errx(EXIT_BROKEN, "only a test that has loaded harness.bash can run this program");
	sigfillset(&all);
	sigprocmask(SIG_SETMASK, &all, &original);
	status = forward_signals_until_exit(start(binary, argv, &original), &all);
	if (status && !(allowed && status == strtol(allowed, NULL, 10)))
		log_failure(status, argv);
	return status;
}
