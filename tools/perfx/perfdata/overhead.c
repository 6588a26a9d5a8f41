// SPDX-License-Identifier: GPL-2.0
#include "perfdata/overhead.h"

#include <errno.h>
#include <string.h>

const char *overhead_kind_name(unsigned int kind)
{
	static const char *const names[KIND_OTHER] = {
		[PERF_NMI_OVERHEAD] = "nmi",
		[PERF_MUX_OVERHEAD] = "mux",
		[PERF_SB_OVERHEAD] = "sideband",
		[PERF_TIMER_OVERHEAD] = "timer",
		[PERF_UNWIND_OVERHEAD] = "unwind",
		[PERF_SCHED_OVERHEAD] = "sched",
		[PERF_INHERIT_OVERHEAD] = "inherit",
		[PERF_TICK_OVERHEAD] = "tick",
		[PERF_DEFERRED_OVERHEAD] = "deferred",
		[PERF_CONTROL_OVERHEAD] = "control",
		[PERF_SWEVENT_OVERHEAD] = "swevent",
		[PERF_TRACEPOINT_OVERHEAD] = "tracepoint",
		[PERF_KPROBE_OVERHEAD] = "kprobe",
		[PERF_UPROBE_OVERHEAD] = "uprobe",
		[PERF_BREAKPOINT_OVERHEAD] = "breakpoint",
	};

	return kind < KIND_OTHER ? names[kind] : "other";
}

static void add_entry(struct perf_overhead_entry *sum, const struct perf_overhead_entry *entry)
{
	sum->count += entry->count;
	sum->time += entry->time;
	sum->nested += entry->nested;
	sum->foreign += entry->foreign;
	if (entry->max > sum->max) {
		sum->max = entry->max;
		sum->max_at = entry->max_at;
	}
}

static bool decode_head(const void *record, size_t size, struct perf_overhead_record *head,
			GError **error)
{
	uint64_t needed;

	if (size < sizeof(*head))
		return fail(error, EBADMSG, "an overhead record of %zu bytes is too short", size);
	memcpy(head, record, sizeof(*head));
	if (head->head_size < sizeof(*head) ||
	    head->entry_size < sizeof(struct perf_overhead_entry))
		return fail(error, EBADMSG,
			    "an overhead record has a head of %u and entries of %u bytes, too few",
			    head->head_size, head->entry_size);
	needed = head->head_size + (uint64_t)head->nr_entries * head->entry_size +
		 head->nr_buckets * sizeof(uint64_t);
	if (needed > size)
		return fail(error, EBADMSG,
			    "an overhead record of %zu bytes claims to hold %" G_GUINT64_FORMAT,
			    size, needed);
	return true;
}

bool overhead_decode(const void *record, size_t size, struct overhead_totals *totals,
		     GError **error)
{
	struct perf_overhead_record head = { 0 };
	const char *next = record;

	if (!decode_head(record, size, &head, error))
		return false;
	*totals = (struct overhead_totals){
		.id = head.id, .time = head.time, .time_enabled = head.time_enabled, .cpu = head.cpu
	};
	next += head.head_size;
	for (unsigned int i = 0; i < head.nr_entries; i++, next += head.entry_size) {
		unsigned int kind = MIN(i, KIND_OTHER);
		struct perf_overhead_entry entry;

		if (i >= 64 || !(head.kinds >> i & 1))
			continue;
		memcpy(&entry, next, sizeof(entry));
		add_entry(&totals->entries[kind], &entry);
		totals->kinds |= UINT64_C(1) << kind;
	}
	for (unsigned int i = 0; i < head.nr_buckets; i++, next += sizeof(uint64_t)) {
		uint64_t count;

		memcpy(&count, next, sizeof(count));
		totals->buckets[MIN(i, NR_BUCKETS - 1)] += count;
	}
	return true;
}

/* A read from another CPU can see an operation half added, so a total may seem to step back. */
static uint64_t since(uint64_t now, uint64_t before)
{
	return now > before ? now - before : 0;
}

void overhead_subtract(struct overhead_totals *totals, const struct overhead_totals *earlier)
{
	totals->time_enabled = since(totals->time_enabled, earlier->time_enabled);
	for (unsigned int kind = 0; kind < NR_KINDS; kind++) {
		const struct perf_overhead_entry *before = &earlier->entries[kind];
		struct perf_overhead_entry *entry = &totals->entries[kind];

		entry->count = since(entry->count, before->count);
		entry->time = since(entry->time, before->time);
		entry->nested = since(entry->nested, before->nested);
		entry->foreign = since(entry->foreign, before->foreign);
		/* Reading does not reset the maximum, so it may be one that @earlier holds too. */
		if (!entry->count || entry->max_at <= earlier->time)
			entry->max = entry->max_at = 0;
	}
	for (unsigned int i = 0; i < NR_BUCKETS; i++)
		totals->buckets[i] = since(totals->buckets[i], earlier->buckets[i]);
}

uint64_t overhead_time(const struct overhead_totals *totals)
{
	uint64_t time = 0;

	for (unsigned int kind = 0; kind < NR_KINDS; kind++)
		time += totals->entries[kind].time;
	return time;
}
