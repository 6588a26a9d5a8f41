// SPDX-License-Identifier: GPL-2.0
#include "counters/survivors.h"

#include <poll.h>
#include <sched.h>
#include <sys/mman.h>
#include <unistd.h>

#include "os/access.h"

struct survivor_watch {
	int fd;
	void *ring;
};

static bool has_tasks(int fd)
{
	return !poll(&(struct pollfd){ .fd = fd }, 1, 0);
}

bool survivors_of_counters(const struct counters *counters)
{
	for (unsigned int i = 0; i < counters->all->len; i++) {
		if (has_tasks(((const struct counter *)counters->all->pdata[i])->fd))
			return true;
	}
	return false;
}

struct survivor_watch *survivor_watch_new(pid_t pid)
{
	struct perf_event_attr attr = perf_dummy_attr();
	struct survivor_watch watch;

	attr.disabled = attr.inherit = 1;
	/* The kernel gives an inherited event a ring only if it is bound to a CPU. Any will do. */
	watch.fd = perf_open(&attr, pid, sched_getcpu(), -1, 0);
	if (watch.fd < 0)
		return NULL;
	watch.ring = mmap(NULL, getpagesize(), PROT_READ, MAP_SHARED, watch.fd, 0);
	if (watch.ring != MAP_FAILED)
		return g_memdup2(&watch, sizeof(watch));
	close(watch.fd);
	return NULL;
}

bool survivor_watch_sees_any(const struct survivor_watch *watch)
{
	return watch && has_tasks(watch->fd);
}

void survivor_watch_free(struct survivor_watch *watch)
{
	if (!watch)
		return;
	munmap(watch->ring, getpagesize());
	close(watch->fd);
	g_free(watch);
}
