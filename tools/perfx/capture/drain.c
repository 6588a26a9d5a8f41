// SPDX-License-Identifier: GPL-2.0
#include "capture/drain.h"

#include "capture/synthesize.h"
#include "perfdata/encode.h"
#include "perfdata/records.h"
#include "perfdata/sample.h"

#include <string.h>
#include <unistd.h>

/* Records that lie side by side, and so go to the file in one piece, straight from the ring. */
struct batch {
	const char *begin;
	size_t size;
	uint64_t room;
};

static void see_sample(struct drain *drain, struct cpu_ring *ring,
		       const struct perf_event_header *record)
{
	const struct source *source = sources_of(drain->sources, record);
	struct tape *tape = drain->tape;
	struct sample sample;

	drain->samples++;
	ring->samples++;
	if (!source || !sample_parse(source->attr, record, 0, &sample, NULL))
		return;
	if (!tape->first_time || sample.time < tape->first_time)
		tape->first_time = sample.time;
	tape->last_time = MAX(tape->last_time, sample.time);
	meter_see_sample(drain->meter, ring->cpu, source->attr, &sample);

	packer_see_addresses(tape->packer, &sample.ip, 1);
	if (sample.cpumode != PERF_RECORD_MISC_USER)
		packer_see_addresses(tape->packer, sample.callchain, sample.callchain_size);
	for (uint32_t i = 0; i < sample.nr_branches; i++) {
		const uint64_t ends[] = { sample.branches[i].from, sample.branches[i].to };

		packer_see_addresses(tape->packer, ends, G_N_ELEMENTS(ends));
	}
}

static bool describes_task(const struct perf_event_header *record)
{
	return record->type == PERF_RECORD_FORK || record->type == PERF_RECORD_COMM ||
	       record->type == PERF_RECORD_MMAP2 || record->type == PERF_RECORD_MMAP ||
	       record->type == PERF_RECORD_CGROUP || record->type == PERF_RECORD_NAMESPACES;
}

static void see_side_band(struct drain *drain, struct cpu_ring *ring,
			  const struct perf_event_header *record)
{
	struct lost_record lost;
	struct task_record task;

	tape_see(drain->tape, record);
	if (record->type == PERF_RECORD_LOST && lost_parse(record, 0, &lost, NULL))
		ring->lost += lost.count;
	if (record->type == PERF_RECORD_FORK && drain->processes &&
	    task_parse(record, 0, &task, NULL))
		g_hash_table_add(drain->processes, GINT_TO_POINTER(task.pid));
	if (drain->task_records && describes_task(record))
		put_bytes(drain->task_records, record, record->size);
}

static void write_batch(struct drain *drain, struct batch *batch)
{
	if (batch->size)
		tape_add(drain->tape, batch->begin, batch->size);
	*batch = (struct batch){ .room = tape_room(drain->tape) };
}

static bool make_room(struct drain *drain, struct batch *batch, size_t size)
{
	if (batch->size + size <= batch->room)
		return true;
	/* What waits to be compressed counts in full until it is flushed. */
	write_batch(drain, batch);
	writer_flush(drain->tape->writer, NULL);
	batch->room = tape_room(drain->tape);
	drain->full = size > batch->room;
	return !drain->full;
}

/* The ring cannot be written to, so the record is changed in a copy. */
static const struct perf_event_header *renamed(struct drain *drain,
					       const struct perf_event_header *record)
{
	const struct source *source = sources_of(drain->sources, record);

	if (!source || source->id == source->stored_id)
		return record;
	memmove(drain->scratch, record, record->size);
	sources_rename(drain->sources, (void *)drain->scratch);
	return (const void *)drain->scratch;
}

static void take(struct drain *drain, struct cpu_ring *ring, struct batch *batch,
		 const struct perf_event_header *record)
{
	if (!meter_see(drain->meter, ring->cpu, record))
		return;
	if (drain->sources->has_latecomers)
		record = renamed(drain, record);
	if (record->type == PERF_RECORD_SAMPLE)
		see_sample(drain, ring, record);
	else
		see_side_band(drain, ring, record);

	if (!batch->size || batch->begin + batch->size != (const char *)record) {
		if (batch->size)
			write_batch(drain, batch);
		batch->begin = (const char *)record;
	}
	batch->size += record->size;
	if ((const void *)record == drain->scratch)
		write_batch(drain, batch);
}

static bool drain_ring(struct drain *drain, struct cpu_ring *ring)
{
	const struct perf_event_header *record;
	struct batch batch = { 0 };

	if (drain->full || !ring_begin(&ring->ring))
		return false;
	batch.room = tape_room(drain->tape);
	while ((record = ring_next(&ring->ring, drain->scratch)) &&
	       make_room(drain, &batch, record->size))
		take(drain, ring, &batch, record);
	write_batch(drain, &batch);
	ring_release(&ring->ring);
	return true;
}

void drain_rings(struct drain *drain)
{
	static const struct perf_event_header round = { RECORD_FINISHED_ROUND, 0, sizeof(round) };
	const GPtrArray *rings = drain->rings->all;
	bool any = false;

	for (guint i = 0; i < rings->len; i++)
		any |= drain_ring(drain, rings->pdata[i]);
	if (any)
		writer_add(drain->tape->writer, &round, sizeof(round));
}

static uint64_t counted_losses(const struct counter *counter)
{
	uint64_t format = counter->event->attr.read_format;
	/* After the value and both times come the ID and the losses; a group's size is first. */
	size_t at = 3 + !!(format & PERF_FORMAT_ID) + !!(format & PERF_FORMAT_GROUP);
	uint64_t words[256];

	if (!(format & PERF_FORMAT_LOST) ||
	    (format & PERF_FORMAT_GROUP && counter->event->leader != counter->event))
		return 0;
	if (read(counter->fd, words, sizeof(words)) <= (ssize_t)(at * sizeof(uint64_t)))
		return 0;
	return words[at];
}

void drain_last_losses(struct drain *drain)
{
	const GPtrArray *rings = drain->rings->all;

	for (guint i = 0; i < rings->len && !drain->full; i++) {
		const struct cpu_ring *ring = rings->pdata[i];
		const struct counter *first = ring->counters->pdata[0];
		const struct source *source = sources_find(drain->sources, first->id);
		g_autoptr(GByteArray) record = g_byte_array_new();
		struct synthesizer synthesizer = { drain->sources->side_band, record };
		uint64_t lost = 0;

		for (guint index = 0; index < ring->counters->len; index++)
			lost += counted_losses(ring->counters->pdata[index]);
		if (lost <= ring->lost)
			continue;
		synthesize_loss(&synthesizer, source->stored_id, lost - ring->lost, ring->cpu,
				drain->tape->last_time);
		meter_see(drain->meter, ring->cpu, (const void *)record->data);
		tape_add(drain->tape, record->data, record->len);
	}
}
