// SPDX-License-Identifier: GPL-2.0
#include "meter/listeners.h"

#include "counters/listener.h"

#include <unistd.h>

void listeners_init(struct listeners *listeners, uint64_t interval_ns)
{
	*listeners = (struct listeners){
		.all = g_ptr_array_new(),
		.interval_ns = interval_ns,
		.totals = g_byte_array_new(),
	};
}

void listeners_clear(struct listeners *listeners)
{
	g_ptr_array_unref(listeners->all);
	g_byte_array_unref(listeners->totals);
}

void listeners_forget(struct listeners *listeners)
{
	g_ptr_array_set_size(listeners->all, 0);
	listeners->nr_seen = 0;
}

void listeners_adopt(struct listeners *listeners, const struct counters *counters)
{
	for (; listeners->nr_seen < counters->all->len; listeners->nr_seen++) {
		struct counter *counter = counters->all->pdata[listeners->nr_seen];

		if (!counter->listens)
			continue;
		g_ptr_array_add(listeners->all, counter);
		if (listeners->interval_ns)
			listener_set_interval(counter->fd, listeners->interval_ns, NULL);
	}
}

static void keep(GByteArray *totals, const union listener_record *record)
{
	g_byte_array_append(totals, (const void *)record, record->head.header.size);
}

static void read_one(GByteArray *totals, const struct counter *counter)
{
	union listener_record record;

	if (!listener_read_record(counter->fd, counter->cpu, &record, NULL))
		return;
	if (counter->cpu >= 0 || !record.head.time_enabled) {
		keep(totals, &record);
		return;
	}
	/* A listener that is bound to no CPU is read for each possible CPU in turn. */
	for (int cpu = 0, nr_cpus = (int)sysconf(_SC_NPROCESSORS_CONF); cpu < CPUS_MAX; cpu++) {
		if (listener_read_record(counter->fd, cpu, &record, NULL)) {
			if (record.head.time_enabled)
				keep(totals, &record);
		} else if (cpu >= nr_cpus) {
			break;
		}
	}
}

void listeners_read(struct listeners *listeners, const struct counters *counters)
{
	listeners_adopt(listeners, counters);
	g_byte_array_set_size(listeners->totals, 0);
	for (guint i = 0; i < listeners->all->len; i++)
		read_one(listeners->totals, listeners->all->pdata[i]);
}

const struct counter *listeners_first(const struct listeners *listeners)
{
	return listeners->all->len ? listeners->all->pdata[0] : NULL;
}
