// SPDX-License-Identifier: GPL-2.0
#include "counters/rings.h"

#include "base/clock.h"
#include "base/sysfs.h"
#include "base/units.h"

#include <errno.h>
#include <poll.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/sysinfo.h>
#include <unistd.h>

#define LOCKED_MEMORY_SETTINGS "kernel.perf_event_mlock_kb or ulimit -l"

static size_t bytes_of(unsigned int pages)
{
	return (size_t)pages * getpagesize();
}

static void *ring_key(const struct counter *counter)
{
	return GINT_TO_POINTER(2 * counter->cpu + counter->event->attr.write_backward);
}

static struct cpu_ring *ring_of(struct rings *rings, const struct counter *counter)
{
	struct cpu_ring *ring = g_hash_table_lookup(rings->by_cpu, ring_key(counter));

	if (ring)
		return ring;
	ring = g_new0(struct cpu_ring, 1);
	ring->cpu = counter->cpu;
	ring->backward = counter->event->attr.write_backward;
	ring->counters = g_ptr_array_new();
	rings->has_backward |= ring->backward;
	g_ptr_array_add(rings->all, ring);
	g_hash_table_insert(rings->by_cpu, ring_key(counter), ring);
	return ring;
}

static bool is_watched(const struct cpu_ring *ring)
{
	return !ring->backward && ring->watched < ring->counters->len;
}

static int fd_at(const struct cpu_ring *ring, unsigned int index)
{
	return ((const struct counter *)ring->counters->pdata[index])->fd;
}

static bool map_ring(struct cpu_ring *ring, unsigned int pages)
{
	/* The kernel overwrites a ring whose reader cannot write data_tail. */
	char *memory =
		mmap(NULL, bytes_of(1) + bytes_of(pages),
		     PROT_READ | (ring->backward ? 0 : PROT_WRITE), MAP_SHARED, fd_at(ring, 0), 0);

	if (memory == MAP_FAILED)
		return false;
	ring_init(&ring->ring, (void *)memory, memory + bytes_of(1), bytes_of(pages));
	return true;
}

static void unmap_all(struct rings *rings)
{
	for (guint i = 0; i < rings->all->len; i++) {
		struct ring *ring = &((struct cpu_ring *)rings->all->pdata[i])->ring;

		if (ring->control)
			munmap(ring->control, bytes_of(1) + ring->size);
		ring->control = NULL;
	}
}

/* Maps all the rings or none. Returns 0 or an errno. */
static int map_all(struct rings *rings)
{
	for (guint i = 0; i < rings->all->len; i++) {
		if (!map_ring(rings->all->pdata[i], rings->pages)) {
			int cause = errno;

			unmap_all(rings);
			return cause;
		}
	}
	return 0;
}

static bool raise_locked_memory(GPtrArray *notes)
{
	struct rlimit limit;

	if (getrlimit(RLIMIT_MEMLOCK, &limit) || limit.rlim_cur == limit.rlim_max)
		return false;
	limit.rlim_cur = limit.rlim_max;
	if (setrlimit(RLIMIT_MEMLOCK, &limit))
		return false;
	g_ptr_array_add(notes, g_strdup("raised the soft limit on locked memory (ulimit -l) to "
					"the hard limit, for the rings"));
	return true;
}

/* Returns the limit that perf_mmap() applies. The user's other rings count against it too. */
static double allowed_bytes(void)
{
	struct rlimit limit = { 0 };
	int64_t per_cpu_kib = 0;

	sysfs_number(&per_cpu_kib, "/proc/sys/kernel/perf_event_mlock_kb");
	getrlimit(RLIMIT_MEMLOCK, &limit);
	return (double)per_cpu_kib * 1024 * get_nprocs() + (double)limit.rlim_cur;
}

static char *explain_shortage(const struct rings *rings, unsigned int pages, int cause)
{
	double needed = (double)(bytes_of(1) + bytes_of(pages)) * rings->all->len;

	if (cause != EPERM)
		return g_strdup_printf("-m %u needs %s: %s", pages, format_size(needed).text,
				       g_strerror(cause));
	return g_strdup_printf("-m %u needs %s of locked memory, and %s is allowed, less what this "
			       "user's other profilers hold; raise " LOCKED_MEMORY_SETTINGS,
			       pages, format_size(needed).text, format_size(allowed_bytes()).text);
}

static bool map_what_fits(struct rings *rings, unsigned int enough, GPtrArray *notes,
			  GError **error)
{
	g_autofree char *shortage = NULL;
	int cause, last_cause = 0;

	while ((cause = map_all(rings))) {
		if (cause == EPERM && raise_locked_memory(notes))
			continue;
		if ((cause != EPERM && cause != ENOMEM) || rings->pages == 1) {
			shortage = explain_shortage(rings, rings->pages, cause);
			return fail(error, cause, "cannot map the rings: %s", shortage);
		}
		last_cause = cause;
		rings->pages /= 2;
	}
	if (rings->pages < enough) {
		shortage = explain_shortage(rings, enough, last_cause);
		g_ptr_array_add(notes,
				g_strdup_printf("shrank the rings to %u page%s: %s", rings->pages,
						plural(rings->pages), shortage));
	}
	return true;
}

static bool redirect(const struct cpu_ring *ring, unsigned int index, GError **error)
{
	const struct counter *counter = ring->counters->pdata[index];

	if (ioctl(counter->fd, PERF_EVENT_IOC_SET_OUTPUT, fd_at(ring, 0)))
		return fail_errno(error, "cannot send %s to the ring of CPU %d",
				  counter->event->name, ring->cpu);
	return true;
}

static bool redirect_all(const struct rings *rings, GError **error)
{
	for (guint i = 0; i < rings->all->len; i++) {
		const struct cpu_ring *ring = rings->all->pdata[i];

		for (guint index = 1; index < ring->counters->len; index++) {
			if (!redirect(ring, index, error))
				return false;
		}
	}
	return true;
}

static void free_ring(void *data)
{
	struct cpu_ring *ring = data;

	g_ptr_array_unref(ring->counters);
	g_free(ring);
}

struct rings *rings_map(const GPtrArray *counters, unsigned int pages, unsigned int enough,
			GPtrArray *notes, GError **error)
{
	struct rings *rings = g_new0(struct rings, 1);

	rings->all = g_ptr_array_new_with_free_func(free_ring);
	rings->by_cpu = g_hash_table_new(NULL, NULL);
	rings->polled = g_array_new(false, false, sizeof(struct pollfd));
	rings->pages = pages;
	for (guint i = 0; i < counters->len; i++) {
		struct counter *counter = counters->pdata[i];

		g_ptr_array_add(ring_of(rings, counter)->counters, counter);
	}
	if (!map_what_fits(rings, enough, notes, error) || !redirect_all(rings, error))
		g_clear_pointer(&rings, rings_free);
	return rings;
}

bool rings_add(struct rings *rings, struct counter *counter, GError **error)
{
	struct cpu_ring *ring = ring_of(rings, counter);

	g_ptr_array_add(ring->counters, counter);
	if (ring->ring.control)
		return redirect(ring, ring->counters->len - 1, error);
	if (map_ring(ring, rings->pages))
		return true;

	fail_errno(error, "cannot map a ring for CPU %d", counter->cpu);
	g_hash_table_remove(rings->by_cpu, ring_key(counter));
	g_ptr_array_remove(rings->all, ring);
	return false;
}

static bool has_ended(int fd)
{
	struct pollfd polled = { .fd = fd };

	return poll(&polled, 1, 0) > 0;
}

unsigned int rings_wait(struct rings *rings, const int *fds, unsigned int nr_fds,
			uint64_t timeout_ns)
{
	struct timespec timeout = ns_timespec(timeout_ns);
	unsigned int count = rings->all->len, readable = 0;
	bool ended = false, filled = false;
	struct pollfd *polled = (void *)g_array_set_size(rings->polled, count + nr_fds)->data;

	/* The kernel wakes every counter of a ring, so polling one of them is enough. */
	for (guint i = 0; i < count; i++) {
		const struct cpu_ring *ring = rings->all->pdata[i];
		bool live = is_watched(ring);

		polled[i] = (struct pollfd){ live ? fd_at(ring, ring->watched) : -1, POLLIN, 0 };
	}
	for (guint i = 0; i < nr_fds; i++)
		polled[count + i] = (struct pollfd){ fds[i], POLLIN, 0 };
	if (ppoll(polled, count + nr_fds, &timeout, NULL) <= 0)
		return 0;

	for (guint i = 0; i < count; i++) {
		struct cpu_ring *ring = rings->all->pdata[i];

		filled |= polled[i].revents == POLLIN;
		if (!(polled[i].revents & ~POLLIN))
			continue;
		ended = true;
		do {
			ring->watched++;
		} while (ring->watched < ring->counters->len &&
			 has_ended(fd_at(ring, ring->watched)));
	}
	for (guint i = 0; i < nr_fds; i++)
		readable |= polled[count + i].revents ? 1U << i : 0;
	return readable | (unsigned int)(ended && !filled) << nr_fds;
}

uint64_t rings_copy_backward(struct cpu_ring *ring, void *copy, uint64_t *written)
{
	uint64_t kept;

	ioctl(fd_at(ring, 0), PERF_EVENT_IOC_PAUSE_OUTPUT, 1);
	kept = ring_copy_backward(&ring->ring, copy, written);
	ioctl(fd_at(ring, 0), PERF_EVENT_IOC_PAUSE_OUTPUT, 0);
	return kept;
}

bool rings_ended(const struct rings *rings)
{
	for (guint i = 0; i < rings->all->len; i++) {
		if (is_watched(rings->all->pdata[i]))
			return false;
	}
	return true;
}

void rings_free(struct rings *rings)
{
	if (!rings)
		return;
	unmap_all(rings);
	g_ptr_array_unref(rings->all);
	g_hash_table_unref(rings->by_cpu);
	g_array_unref(rings->polled);
	g_free(rings);
}
