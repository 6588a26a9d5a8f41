// SPDX-License-Identifier: GPL-2.0
#include "analysis/session.h"

#include "analysis/deferred.h"
#include "analysis/tracepoints.h"
#include "events/event.h"

#define RECORDS_PER_PROGRESS_CALL 512

/* Passes the events, build IDs and names that were read lately to the ledger and the symbolizer. */
static void catch_up(struct session *session)
{
	const struct recording *recording = session->recording;

	symbolizer_set_machine(session->symbolizer, recording->hostname, recording->os_release,
			       recording->arch);
	while (session->events_seen < recording->events->len) {
		const struct recorded_event *event =
			recording_event(recording, session->events_seen++);

		ledger_add_attr(session->ledger, &event->attr, event->nr_ids);
	}
	while (session->build_ids_seen < recording->build_ids->len) {
		const struct recorded_build_id *entry = &g_array_index(
			recording->build_ids, struct recorded_build_id, session->build_ids_seen++);
		struct build_id id = { .size = entry->size };

		memcpy(id.bytes, entry->id, entry->size);
		if (entry->cpumode != PERF_RECORD_MISC_GUEST_KERNEL &&
		    entry->cpumode != PERF_RECORD_MISC_GUEST_USER)
			symbolizer_add_build_id(session->symbolizer, entry->path, &id);
	}
}

static void read_appendix(struct session *session)
{
	uint64_t offset;
	g_autoptr(GBytes) appendix = reader_appendix(session->reader, &offset);
	GError *damage = NULL;

	if (appendix && !symbolizer_add_appendix(session->symbolizer, appendix, offset, &damage))
		reader_note_damage(session->reader, damage);
}

struct session *session_new(struct reader *reader, const struct session_options *options,
			    GError **error)
{
	g_autoptr(session_t) session = g_new0(struct session, 1);
	const struct sample_filter *filter = &options->filter;
	struct ledger_window window = {
		.from = filter->from,
		.until = filter->until,
		.cpus = filter->cpus ? filter->cpus->cpu : NULL,
		.nr_cpus = filter->cpus ? filter->cpus->count : 0,
	};

	session->reader = reader;
	session->recording = reader_recording(reader);
	session->options = *options;
	if (reader_progress(reader) >= 0)
		session->options.symbols.written_at = session->recording->written_at;
	session->ledger = ledger_new(&window);
	session->cgroups = g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, NULL);
	session->cgroup_paths = g_string_chunk_new(4096);
	session->rate_changes = g_array_new(false, false, sizeof(struct rate_change));
	session->deferred = deferred_chains_new();
	session->symbolizer = symbolizer_new(&session->options.symbols, error);
	if (!session->symbolizer)
		return NULL;
	session->tasks = tasks_new(session->symbolizer);
	session->nowhere = symbolizer_new_space(session->symbolizer);
	catch_up(session);
	read_appendix(session);
	return g_steal_pointer(&session);
}

void session_free(struct session *session)
{
	if (!session)
		return;
	tracepoints_free(session->tracepoints);
	deferred_chains_free(session->deferred);
	if (session->symbolizer) {
		tasks_free(session->tasks);
		address_space_free(session->nowhere);
		symbolizer_free(session->symbolizer);
	}
	ledger_free(session->ledger);
	g_hash_table_unref(session->cgroups);
	g_string_chunk_free(session->cgroup_paths);
	g_array_unref(session->rate_changes);
	reader_free(session->reader);
	g_free(session);
}

/* The first time is the run's start, which turns the filter's offsets into times. */
void session_note_time(struct session *session, uint64_t time)
{
	struct sample_filter *filter = &session->options.filter;

	session->end = MAX(session->end, time);
	if (time && (!session->earliest || time < session->earliest))
		session->earliest = time;
	if (session->begin || !time)
		return;
	session->begin = time;
	/* A sample can come just before the start, and "+0" is meant to include it. */
	if (filter->from_is_offset && filter->from)
		filter->from += time;
	if (filter->until_is_offset)
		filter->until += time;
	filter->from_is_offset = filter->until_is_offset = false;
	ledger_set_times(session->ledger, time, filter->from, filter->until);
}

bool session_in_window(const struct session *session, const struct sample *sample)
{
	const struct sample_filter *filter = &session->options.filter;

	return sample->time >= filter->from && (!filter->until || sample->time <= filter->until) &&
	       (!filter->cpus || cpus_has(filter->cpus, sample->cpu));
}

static bool is_selected(const struct sample_filter *filter, const struct sample *sample,
			const struct task *task)
{
	return (!filter->pids || g_hash_table_contains(filter->pids, &sample->pid)) &&
	       (!filter->tids || g_hash_table_contains(filter->tids, &sample->tid)) &&
	       (!filter->comms || g_hash_table_contains(filter->comms, task->comm->name));
}

void session_note_activity(struct session *session, const struct record *record,
			   const struct task *task)
{
	const struct sample *sample = &record->sample;
	struct task_activity activity = {
		.time = sample->time,
		.cpu = sample->cpu,
		.record_type = record->header->type,
		/* A task that has been reaped has no ID left, and perf calls it ":-1". */
		.comm = sample->tid == -1 ? "[exiting tasks]" : task->comm->name,
		.idle = !sample->pid,
	};

	if (record->header->type == PERF_RECORD_SAMPLE) {
		activity.cgroup = session_cgroup(session, sample->cgroup);
		activity.attr = &record->event->attr;
		activity.period = sample->period;
		activity.in_kernel = sample->cpumode == PERF_RECORD_MISC_KERNEL;
	}
	ledger_add_activity(session->ledger, &activity);
}

/* Moves session->resolved to the sample's next counter that has advanced. False if none is left. */
static bool next_counter(struct session *session)
{
	const struct sample_counters *counters = &session->resolved.sample->counters;

	while (session->counters_left) {
		size_t index = counters->count - session->counters_left--;
		const uint64_t *value = counters->values + index * counters->stride;
		struct recorded_id *id =
			recording_find_id(session->recording, value[counters->id_at]);

		if (!id)
			continue;
		session->resolved.event = id->event;
		/* A per-thread counter can go backwards between two threads' samples. */
		session->resolved.period =
			*value >= id->last_value ? *value - id->last_value : *value;
		id->last_value = *value;
		if (session->resolved.period)
			return true;
	}
	return false;
}

/* Returns whether session->resolved now holds a sample for the caller. */
static bool take_sample(struct session *session, const struct record *record)
{
	const struct sample *sample = &record->sample;
	struct resolved_sample *resolved = &session->resolved;
	bool in_window = session_in_window(session, sample);

	if (!record->event) {
		session->totals.samples += in_window;
		session->totals.stray_samples += in_window;
		return false;
	}
	resolved->sample = sample;
	resolved->event = record->event;
	resolved->attr = &record->event->attr;
	resolved->period = sample->period;
	session->counters_left = sample->counters.id_at ? sample->counters.count : 0;
	if (session->options.filter.from || session->options.filter.until)
		ledger_add_sample(session->ledger, sample->time, sample->cpu, resolved->attr,
				  sample->period);
	if (!in_window) {
		while (next_counter(session))
			continue;
		return false;
	}
	resolved->task = tasks_get(session->tasks, sample->pid, sample->tid);
	address_space_set_time(resolved->task->process->space, sample->time);
	resolved->selected = is_selected(&session->options.filter, sample, resolved->task);
	session->totals.samples += resolved->selected;
	if (session->options.task_activity)
		session_note_activity(session, record, resolved->task);
	return !session->counters_left || next_counter(session);
}

static void count_record(struct session *session, const struct record *record)
{
	const struct session_options *options = &session->options;

	session->totals.records[record->header->type]++;
	if (options->progress && !(++session->records_seen % RECORDS_PER_PROGRESS_CALL))
		options->progress(options->progress_context, reader_progress(session->reader));
}

/* As reader_next(), but a sample that lacks its user frames waits for them. */
static const struct record *next_record(struct session *session)
{
	for (;;) {
		const struct record *record = deferred_chains_pop(session->deferred);

		if (record)
			return record;
		record = reader_next(session->reader, NULL);
		if (!record) {
			deferred_chains_flush(session->deferred);
			return deferred_chains_pop(session->deferred);
		}
		count_record(session, record);
		if (!deferred_chains_take(session->deferred, record))
			return record;
	}
}

/* perf ends a file with each event's total of lost samples. Add what LOST records left out. */
static void add_summarized_losses(struct session *session)
{
	const struct sample_filter *filter = &session->options.filter;
	uint64_t more = session->lost_in_summaries - session->lost_in_rings;

	if (session->lost_in_summaries <= session->lost_in_rings || filter->from || filter->until ||
	    filter->cpus)
		return;
	ledger_add_lost(session->ledger, 0, -1, more);
	session->totals.lost_records += more;
	session->lost_in_rings += more;
}

const struct resolved_sample *session_next(struct session *session, GError **error)
{
	const struct record *record;

	if (session->counters_left && next_counter(session))
		return &session->resolved;
	while ((record = next_record(session))) {
		GError *damage = NULL;

		if (record->event)
			session_note_time(session, record->sample.time);
		if (record->header->type == PERF_RECORD_SAMPLE) {
			if (take_sample(session, record))
				return &session->resolved;
			continue;
		}
		if (record->header->type >= RECORD_TOOL_FIRST)
			catch_up(session);
		if (!session_take_record(session, record, &damage))
			reader_note_damage(session->reader, damage);
	}
	add_summarized_losses(session);
	session->end = ledger_extend(session->ledger, session->end);
	reader_next(session->reader, error);
	return NULL;
}

struct address_space *session_space(const struct session *session,
				    const struct resolved_sample *resolved, unsigned int cpumode)
{
	if (cpumode == PERF_RECORD_MISC_KERNEL)
		return symbolizer_kernel(session->symbolizer);
	return cpumode == PERF_RECORD_MISC_USER ? resolved->task->process->space : session->nowhere;
}

const char *session_cgroup(const struct session *session, uint64_t id)
{
	return id ? g_hash_table_lookup(session->cgroups, &id) : NULL;
}

/* Returns NULL if the recording has no tracepoint formats. */
static struct tracepoints *tracepoints_of(struct session *session)
{
	const struct recording *recording = session->recording;
	GError *damage = NULL;

	if (session->tracepoints || !recording->tracing_data)
		return session->tracepoints;
	session->tracepoints =
		tracepoints_new(recording->tracing_data, recording->tracing_data_offset,
				symbolizer_kernel(session->symbolizer), &damage);
	if (damage)
		reader_note_damage(session->reader, damage);
	return session->tracepoints;
}

const char *session_event_name(struct session *session, const struct recorded_event *event)
{
	struct recorded_event *own = recording_event(session->recording, event->index);

	if (!own->name && own->attr.type == PERF_TYPE_TRACEPOINT && tracepoints_of(session))
		own->name = tracepoints_name(session->tracepoints, own->attr.config);
	if (!own->name)
		own->name = event_attr_name(&own->attr);
	return own->name;
}

void session_append_trace(struct session *session, const struct resolved_sample *resolved,
			  GString *out)
{
	GError *damage = NULL;

	if (resolved->attr->type != PERF_TYPE_TRACEPOINT || !resolved->sample->raw)
		return;
	if (tracepoints_of(session))
		tracepoints_append(session->tracepoints, resolved->attr->config, resolved->sample,
				   out, &damage);
	else
		g_string_append(out, TRACE_FORMAT_MISSING);
	if (damage)
		reader_note_damage(session->reader, damage);
}
