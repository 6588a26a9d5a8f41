// SPDX-License-Identifier: GPL-2.0
#include "base/access_filter.h"

#include <errno.h>
#include <linux/seccomp.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

bool access_is_filtered(void)
{
	return prctl(PR_GET_SECCOMP) == SECCOMP_MODE_FILTER;
}

bool access_would_be_killed(bool (*call)(void))
{
	int status = 0;
	pid_t child = access_is_filtered() ? fork() : -1;

	if (!child) {
		prctl(PR_SET_DUMPABLE, 0);
		call();
		_exit(0);
	}
	return child > 0 && TEMP_FAILURE_RETRY(waitpid(child, &status, 0)) == child &&
	       WIFSIGNALED(status) && WTERMSIG(status) == SIGSYS;
}
