// SPDX-License-Identifier: GPL-2.0
#include "record/drain.h"

#include "perfdata/encode.h"
#include "perfdata/records.h"
#include "perfdata/sample.h"
#include "record/file/synthesize.h"

#include <string.h>
#include <unistd.h>

/* One pass over one ring. */
struct pass {
	struct drain *drain;
	struct cpu_ring *ring;
	/* Records that lie side by side, and so go to the file in one piece, straight from the
	 * ring. */
	const char *begin, *end;
	/* How many bytes of them the file can take. */
	uint64_t room;
	/* What the meter has not yet been told. */
	struct meter_batch untold;
	/* The task and the file of the latest MMAP2, as three words of inode or build ID. */
	uint64_t mapper, mapped[3];
};

static void tell_meter(struct pass *pass)
{
	meter_see_batch(pass->drain->meter, pass->ring->cpu, &pass->untold);
	pass->untold = (struct meter_batch){ 0 };
}

static void see_time(struct tape *tape, uint64_t time)
{
	tape->first_time = MIN(tape->first_time, time);
	tape->last_time = MAX(tape->last_time, time);
}

static G_GNUC_NO_INLINE void parse_sample(const struct pass *pass, const struct source *source,
					  const struct perf_event_header *record)
{
	struct tape *tape = pass->drain->tape;
	struct sample sample;

	if (!sample_parse(source->attr, record, 0, &sample, NULL))
		return;
	see_time(tape, sample.time);
	meter_see_sample(pass->drain->meter, pass->ring->cpu, source->attr, &sample);
	packer_see_addresses(tape->packer, &sample.ip, 1);
	packer_see_addresses(tape->packer, sample.callchain, sample.callchain_size);
	for (uint32_t i = 0; i < sample.nr_branches; i++) {
		const uint64_t ends[] = { sample.branches[i].from, sample.branches[i].to };

		packer_see_addresses(tape->packer, ends, G_N_ELEMENTS(ends));
	}
}

/* Most samples have all that is needed of them at fixed places. */
static void glance_at_sample(struct pass *pass, const struct source *source,
			     const struct perf_event_header *record)
{
	const uint64_t *words = (const uint64_t *)record;
	uint64_t frames = source->chain_at ? words[source->chain_at] : 0;
	struct tape *tape = pass->drain->tape;

	if (pass->untold.attr != source->attr && pass->untold.samples)
		tell_meter(pass);
	pass->untold.attr = source->attr;
	pass->untold.samples++;
	pass->untold.chains += frames > 0;
	pass->untold.frames += frames;

	see_time(tape, words[source->ip_at + 2]);
	packer_see_addresses(tape->packer, &words[source->ip_at], 1);
	if (frames && (record->misc & PERF_RECORD_MISC_CPUMODE_MASK) != PERF_RECORD_MISC_USER)
		packer_see_addresses(tape->packer, &words[source->chain_at + 1], frames);
}

static void see_sample(struct pass *pass, const struct perf_event_header *record)
{
	const struct source *source = sources_of(pass->drain->sources, record);

	pass->ring->samples++;
	if (source && source->ip_at)
		glance_at_sample(pass, source, record);
	else if (source)
		parse_sample(pass, source, record);
}

static bool describes_task(const struct perf_event_header *record)
{
	return record->type == PERF_RECORD_FORK || record->type == PERF_RECORD_COMM ||
	       record->type == PERF_RECORD_MMAP2 || record->type == PERF_RECORD_MMAP ||
	       record->type == PERF_RECORD_CGROUP || record->type == PERF_RECORD_NAMESPACES;
}

/* A task that maps one file over and over tells the packer nothing new. */
static void see_mapping(struct pass *pass, const struct perf_event_header *record)
{
	/* After the header come the task, the address, the size, the offset, and the file. */
	const uint64_t *words = (const uint64_t *)record, *file = &words[5];
	bool is_file = file[1];

	if (is_file && words[1] == pass->mapper && file[0] == pass->mapped[0] &&
	    file[1] == pass->mapped[1] && file[2] == pass->mapped[2])
		return;
	tape_see_mapping(pass->drain->tape, record);
	if (record->misc & PERF_RECORD_MISC_MMAP_DATA)
		return;
	pass->mapper = words[1];
	memcpy(pass->mapped, file, sizeof(pass->mapped));
}

static void see_side_band(struct pass *pass, const struct perf_event_header *record)
{
	struct drain *drain = pass->drain;
	struct task_record task;

	if (record->type == PERF_RECORD_MMAP2)
		see_mapping(pass, record);
	else if (record->type == PERF_RECORD_FORK && drain->processes &&
		 task_parse(record, 0, &task, NULL))
		g_hash_table_add(drain->processes, GINT_TO_POINTER(task.pid));
	if (drain->task_records && describes_task(record))
		put_bytes(drain->task_records, record, record->size);
}

static bool concerns_bill(const struct perf_event_header *record)
{
	return record->type == PERF_RECORD_OVERHEAD || record->type == PERF_RECORD_LOST ||
	       record->type == PERF_RECORD_LOST_SAMPLES || record->type == PERF_RECORD_THROTTLE ||
	       record->type == PERF_RECORD_UNTHROTTLE;
}

/* False if the record is not for the file. */
static bool see(struct pass *pass, const struct perf_event_header *record)
{
	struct lost_record lost;

	if (record->type == PERF_RECORD_SAMPLE) {
		see_sample(pass, record);
	} else if (record->type == PERF_RECORD_SWITCH ||
		   record->type == PERF_RECORD_SWITCH_CPU_WIDE) {
		/* They tell the recorder nothing, and can outnumber all else. */
	} else if (!concerns_bill(record)) {
		see_side_band(pass, record);
	} else {
		if (record->type == PERF_RECORD_LOST && lost_parse(record, 0, &lost, NULL))
			pass->ring->lost += lost.count;
		return meter_see(pass->drain->meter, pass->ring->cpu, record);
	}
	pass->untold.records++;
	pass->untold.bytes += record->size;
	return true;
}

static void write_run(struct pass *pass)
{
	if (pass->end != pass->begin)
		tape_add(pass->drain->tape, pass->begin, pass->end - pass->begin);
	pass->begin = pass->end = NULL;
	pass->room = tape_room(pass->drain->tape);
}

/* What waits to be compressed counts in full until it is flushed. */
static bool make_room(struct pass *pass, size_t size)
{
	write_run(pass);
	writer_flush(pass->drain->tape->writer, NULL);
	pass->room = tape_room(pass->drain->tape);
	pass->drain->full = size > pass->room;
	return !pass->drain->full;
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

static void keep(struct pass *pass, const struct perf_event_header *record)
{
	struct drain *drain = pass->drain;

	if (drain->sources->has_latecomers)
		record = renamed(drain, record);
	if (pass->end != (const char *)record) {
		write_run(pass);
		pass->begin = pass->end = (const char *)record;
	}
	pass->end += record->size;
	if ((const void *)record == drain->scratch)
		write_run(pass);
}

static bool drain_ring(struct drain *drain, struct cpu_ring *ring)
{
	struct pass pass = { .drain = drain, .ring = ring };
	uint64_t samples_before = ring->samples;
	const struct perf_event_header *record;

	if (drain->full || !ring_begin(&ring->ring))
		return false;
	pass.room = tape_room(drain->tape);
	while ((record = ring_next(&ring->ring, drain->scratch))) {
		uint64_t size = (uintptr_t)pass.end - (uintptr_t)pass.begin + record->size;

		if (size > pass.room && !make_room(&pass, record->size))
			break;
		if (see(&pass, record))
			keep(&pass, record);
	}
	write_run(&pass);
	ring_release(&ring->ring);
	tell_meter(&pass);
	drain->samples += ring->samples - samples_before;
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
