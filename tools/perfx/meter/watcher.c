// SPDX-License-Identifier: GPL-2.0
#include "meter/watcher.h"

#include "counters/listener.h"
#include "counters/open_target.h"
#include "meter/meter.h"
#include "meter/profiler_costs.h"
#include "meter/source_choice.h"

#include <unistd.h>

struct watcher {
	struct target target;
	GPtrArray *events;
	struct counters *counters;
	struct meter *meter;
	struct accounts *accounts;
};

/* For the series these events are the listeners. For BPF they only show which CPUs are online. */
static bool open_on_each_cpu(struct watcher *watcher, GError **error)
{
	struct counters_plan plan = { watcher->events, &watcher->target,
				      .listen = meter_listens(watcher->meter) };
	struct event *dummy =
		events_add(watcher->events, "dummy", PERF_TYPE_SOFTWARE, PERF_COUNT_SW_DUMMY);

	dummy->attr.read_format = COUNTER_READ_FORMAT;
	watcher->target.all_cpus = true;
	if (!target_resolve(&watcher->target, false, error))
		return false;
	watcher->counters = counters_open(&plan, error);
	return watcher->counters && meter_prepare(watcher->meter, watcher->counters, error);
}

struct watcher *watcher_start(enum overhead_source source, GError **error)
{
	g_autoptr(watcher_t) watcher = g_new0(struct watcher, 1);
	g_autoptr(GArray) reading = NULL;

	watcher->events = events_new();
	source = source_choose(source, error);
	if (source == OVERHEAD_NONE || (source == OVERHEAD_SERIES && !listener_probe(error)))
		return NULL;
	watcher->meter = meter_new(&(struct meter_options){ .source = source, .accounts = true });
	if (!open_on_each_cpu(watcher, error))
		return NULL;
	meter_start(watcher->meter, watcher->counters);
	if (!counters_enable(watcher->counters, error))
		return NULL;
	reading = meter_accounts(watcher->meter, error);
	if (!reading)
		return NULL;
	watcher->accounts = accounts_new(reading);
	return g_steal_pointer(&watcher);
}

bool watcher_poll(struct watcher *watcher, GError **error)
{
	g_autoptr(GArray) changes = g_array_new(false, false, sizeof(struct cpu_change));
	g_autoptr(GArray) reading = NULL;

	if (!counters_follow_cpus(watcher->counters, changes, error))
		return false;
	if (changes->len)
		meter_cpus_changed(watcher->meter);
	meter_poll(watcher->meter);
	/* Otherwise each hotplug and each suspend would cost descriptors for as long as we run. */
	if (counters_close_retired(watcher->counters))
		meter_forget_closed(watcher->meter);
	reading = meter_accounts(watcher->meter, error);
	if (reading)
		accounts_update(watcher->accounts, reading);
	return reading != NULL;
}

struct watch_span watcher_take(struct watcher *watcher)
{
	struct watch_span span = { meter_bill(watcher->meter), accounts_take(watcher->accounts) };

	profiler_costs_fill(span.profilers, &span.bill->cost, (uint32_t)getpid());
	/* The run goes on, but this span of it is whole. */
	span.bill->complete = true;
	meter_restart(watcher->meter);
	return span;
}

void watcher_free(struct watcher *watcher)
{
	g_clear_pointer(&watcher->accounts, accounts_free);
	g_clear_pointer(&watcher->meter, meter_free);
	g_clear_pointer(&watcher->counters, counters_close);
	g_ptr_array_unref(watcher->events);
	target_clear(&watcher->target);
	g_free(watcher);
}

void watch_span_clear(struct watch_span *span)
{
	g_clear_pointer(&span->bill, bill_free);
	g_clear_pointer(&span->profilers, g_array_unref);
}
