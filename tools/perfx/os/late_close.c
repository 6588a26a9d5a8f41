// SPDX-License-Identifier: GPL-2.0
#include "os/late_close.h"

#include <fcntl.h>
#include <glib.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

static pid_t last_closer;

/* A pipe or an event that stayed open here would keep its reader waiting, or go on counting. */
static void close_all_but(const int *fds, size_t count, int also_kept)
{
	for (unsigned int from = 0, kept = 0; kept != UINT_MAX; from = kept + 1) {
		kept = (unsigned int)also_kept >= from ? (unsigned int)also_kept : UINT_MAX;
		for (size_t i = 0; i < count; i++) {
			if ((unsigned int)fds[i] >= from)
				kept = MIN(kept, (unsigned int)fds[i]);
		}
		if (kept > from)
			syscall(__NR_close_range, from, kept - 1, 0);
	}
}

static void close_all(const int *fds, size_t count)
{
	for (size_t i = 0; i < count; i++)
		close(fds[i]);
}

void late_close(const int *fds, size_t count)
{
	int parent_done[2];
	char nothing;

	if (!count || pipe2(parent_done, O_CLOEXEC)) {
		close_all(fds, count);
		return;
	}
	last_closer = fork();
	if (!last_closer) {
		setsid();
		prctl(PR_SET_NAME, "perfx-detach");
		close_all_but(fds, count, parent_done[0]);
		/* Whoever closes last is the one that blocks. */
		if (!chdir("/") && !TEMP_FAILURE_RETRY(read(parent_done[0], &nothing, 1)))
			close_all(fds, count);
		_exit(0);
	}
	close_all(fds, count);
	close_all(parent_done, G_N_ELEMENTS(parent_done));
}

void late_close_wait(void)
{
	if (last_closer > 0)
		TEMP_FAILURE_RETRY(waitpid(last_closer, NULL, 0));
	last_closer = 0;
}
