// SPDX-License-Identifier: GPL-2.0
/* Adds the samples to the trie. A report's speed depends on this loop. */
#include "analysis/profile.h"

#include "analysis/address_profile.h"
#include "analysis/trie_batch.h"

#define RECENT_CONTEXT_BITS 8

struct collector {
	struct profile *profile;
	struct session *session;
	/* Bits of enum sort_key. */
	unsigned int keys;
	/* Without this, no symbol is looked up, and so no ELF file is read. */
	bool needs_symbols;
	/* Without this, no DWARF is read. */
	bool needs_source;
	GHashTable *contexts;
	struct context *recent[1 << RECENT_CONTEXT_BITS];
	GString *trace;
	/* The samples that are not in the trie yet: their paths, and the rest of each. */
	struct trie_batch batch;
	struct waiting_sample {
		unsigned int event;
		struct logged_sample logged;
	} waiting[TRIE_BATCH_PATHS];
	struct stack stack;
};

bool sort_has(const struct sort_order *sort, enum sort_key key)
{
	for (unsigned int i = 0; i < sort->count; i++) {
		if (sort->keys[i] == key)
			return true;
	}
	return false;
}

struct profile_event *profile_event_at(struct profile *profile, unsigned int index)
{
	for (; profile->nr_events <= index; profile->nr_events++) {
		profile->events =
			g_renew(struct profile_event, profile->events, profile->nr_events + 1);
		profile->events[profile->nr_events] =
			(struct profile_event){ .rows = g_ptr_array_new_with_free_func(g_free) };
	}
	return &profile->events[index];
}

static void fill_sort_keys(struct collector *collector, const struct resolved_sample *resolved,
			   struct row_key *key)
{
	const struct sample *sample = resolved->sample;
	unsigned int keys = collector->keys;

	if (keys & 1 << SORT_THREAD)
		key->tid = sample->tid;
	if (keys & 1 << SORT_PROCESS)
		key->pid = sample->pid;
	if (keys & 1 << SORT_CPU)
		key->cpu = sample->cpu;
	if (keys & 1 << SORT_CGROUP)
		key->cgroup = session_cgroup(collector->session, sample->cgroup);
	if (keys & 1 << SORT_TRACE) {
		session_append_trace(collector->session, resolved,
				     g_string_truncate(collector->trace, 0));
		key->trace = g_string_chunk_insert_const(collector->profile->traces,
							 collector->trace->str);
	}
}

struct context *profile_context(struct profile *profile, GHashTable *contexts,
				const struct row_key *key)
{
	struct context *context = g_hash_table_lookup(contexts, key);

	if (!context) {
		context = g_new(struct context, 1);
		context->key = *key;
		context->node = trie_child(&profile->trie, 0, profile->contexts->len);
		g_ptr_array_add(profile->contexts, context);
		g_hash_table_add(contexts, context);
	}
	return context;
}

static uint32_t context_node(struct collector *collector, const struct row_key *key)
{
	struct context **recent =
		&collector->recent[row_key_hash(key) >> (32 - RECENT_CONTEXT_BITS)];

	if (!*recent || !row_key_equal(&(*recent)->key, key))
		*recent = profile_context(collector->profile, collector->contexts, key);
	return (*recent)->node;
}

static inline void add_step(struct collector *collector, const struct symbol *symbol)
{
	GPtrArray *symbols = collector->profile->symbols;

	if (G_UNLIKELY(symbol->id >= symbols->len))
		g_ptr_array_set_size(symbols, (int)symbol->id + 1);
	symbols->pdata[symbol->id] = (void *)symbol;
	trie_batch_add_label(&collector->batch, symbol->id);
}

/* Adds the frame's inlined functions, or its line, or both. Returns the innermost. */
static const struct symbol *add_source_steps(struct collector *collector,
					     const struct stack_frame *frame)
{
	const struct source_frames *source = frame_source(frame);
	bool inlined = collector->profile->options.inlined;
	const struct symbol *symbol = NULL;

	for (size_t i = inlined ? source->count : 1; i--;) {
		struct source_frame shown = source->frame[i];

		if (!inlined)
			shown.symbol = source->frame[source->count - 1].symbol;
		symbol = collector->keys & 1 << SORT_SRCLINE
				 ? address_space_line_symbol(frame->space, &shown)
				 : shown.symbol;
		add_step(collector, symbol);
	}
	return symbol;
}

/* Fills the collector's stack. Returns how many of its outer frames lead to @leaf. */
static size_t find_callers(struct collector *collector, const struct resolved_sample *resolved,
			   const struct symbol *leaf)
{
	struct profile *profile = collector->profile;
	struct profile_event *event = &profile->events[resolved->event->index];
	struct stack *stack = &collector->stack;

	if (!profile->options.stacks || !attr_has_stacks(resolved->attr))
		return 0;
	event->has_stacks = true;
	stack_fill(stack, collector->session, resolved, profile->options.max_depth);
	quality_add_stack(&event->quality, stack, resolved);
	/* A precise sample's chain starts where the interrupt came, which may be elsewhere. */
	return stack->depth - (stack->depth && (stack->frames[0].address == resolved->sample->ip ||
						frame_symbol(&stack->frames[0]) == leaf));
}

/* Adds the sample's frames to the batch, outermost first. */
static void add_stack_steps(struct collector *collector, const struct resolved_sample *resolved,
			    const struct row_key *key, const struct stack_frame *leaf)
{
	struct profile *profile = collector->profile;
	const struct symbol *symbol = frame_symbol(leaf), *innermost = symbol;
	size_t nr_callers = find_callers(collector, resolved, symbol);
	const struct stack_frame *callers =
		collector->stack.frames + (nr_callers ? collector->stack.depth - nr_callers : 0);

	quality_add_sample(&profile->events[key->event].quality, symbol);
	if (collector->needs_source) {
		for (size_t i = nr_callers; i--;)
			add_source_steps(collector, &callers[i]);
		innermost = add_source_steps(collector, leaf);
	} else {
		for (size_t i = nr_callers; i--;)
			add_step(collector, frame_symbol(&callers[i]));
		add_step(collector, symbol);
	}
	if (profile->options.addresses &&
	    profile_passes_filters(&profile->options, symbol->object->name, innermost))
		address_profile_add(profile->options.addresses, resolved, *key, callers,
				    nr_callers);
}

/* Returns the node where the sample's path starts, or 0 if it is filtered out. */
static uint32_t add_hit(struct collector *collector, const struct resolved_sample *resolved)
{
	struct profile *profile = collector->profile;
	const struct stack_frame leaf = sampled_frame(collector->session, resolved);
	struct row_key key = { .pending_comm = resolved->task->comm,
			       .event = resolved->event->index };
	struct profile_event *event = profile_event_at(profile, key.event);

	event->whole_period += resolved->period;
	event->quality.period += resolved->period;
	if (!resolved->selected)
		return 0;
	fill_sort_keys(collector, resolved, &key);
	if (collector->needs_symbols)
		add_stack_steps(collector, resolved, &key, &leaf);
	else
		key.object = address_space_object(leaf.space, leaf.address)->name;
	return context_node(collector, &key);
}

static void add_waiting_samples(struct collector *collector)
{
	struct profile *profile = collector->profile;
	unsigned int count = trie_batch_descend(&collector->batch, &profile->trie);

	for (unsigned int i = 0; i < count; i++) {
		struct logged_sample sample = collector->waiting[i].logged;

		sample.node = collector->batch.paths[i].node;
		if (sample.node)
			weight_add(&profile->trie.nodes[sample.node].self,
				   (struct weight){ sample.period, 1 });
		if (profile->log)
			sample_log_add(profile->log, collector->waiting[i].event, sample);
	}
}

static void collect(struct profile *profile, struct session *session, GError **error)
{
	const struct profile_options *options = &profile->options;
	g_autofree struct collector *collector = g_new0(struct collector, 1);
	const struct resolved_sample *resolved;

	collector->profile = profile;
	collector->session = session;
	for (unsigned int i = 0; i < options->sort.count; i++)
		collector->keys |= 1 << options->sort.keys[i];
	collector->needs_source = options->inlined || sort_has(&options->sort, SORT_SRCLINE);
	collector->needs_symbols = collector->needs_source || options->stacks || options->symbols ||
				   sort_has(&options->sort, SORT_SYMBOL);
	collector->contexts = g_hash_table_new(row_key_hash, row_key_equal);
	collector->trace = g_string_new(NULL);
	if (options->addresses)
		address_profile_begin(options->addresses, session);
	while ((resolved = session_next(session, error))) {
		collector->waiting[collector->batch.count] =
			(struct waiting_sample){ resolved->event->index,
						 { resolved->sample->time, resolved->period, 0,
						   resolved->sample->cpu, 0 } };
		trie_batch_add_path(&collector->batch, add_hit(collector, resolved));
		if (collector->batch.count == TRIE_BATCH_PATHS)
			add_waiting_samples(collector);
	}
	add_waiting_samples(collector);
	trie_batch_clear(&collector->batch);
	g_string_free(collector->trace, true);
	g_hash_table_unref(collector->contexts);
}

struct profile *profile_new(const struct profile_options *options)
{
	struct profile *profile = g_new0(struct profile, 1);

	profile->options = *options;
	profile->contexts = g_ptr_array_new_with_free_func(g_free);
	profile->symbols = g_ptr_array_new();
	profile->traces = g_string_chunk_new(4096);
	trie_init(&profile->trie);
	profile->log = options->log_limit ? sample_log_new(options->log_limit) : NULL;
	return profile;
}

struct profile *profile_read(struct session *session, const struct profile_options *options,
			     GError **error)
{
	struct profile *profile = profile_new(options);

	collect(profile, session, error);
	for (unsigned int i = 0; i < session->recording->events->len; i++) {
		const struct recorded_event *recorded = recording_event(session->recording, i);
		struct profile_event *event = profile_event_at(profile, i);

		event->name = session_event_name(session, recorded);
		event->type = recorded->attr.type;
		event->config = recorded->attr.config;
	}
	for (unsigned int i = 0; i < profile->contexts->len; i++) {
		struct context *context = profile->contexts->pdata[i];

		context->key.comm = context->key.pending_comm->name;
	}
	trie_finish(&profile->trie);
	profile_make_rows(profile);
	return profile;
}

GArray *profile_caveats(const struct profile *profile, struct session *session,
			const struct bill *bill)
{
	GArray *caveats = caveats_new();

	for (unsigned int i = 0; i < profile->nr_events; i++)
		caveats_add(caveats, session, bill, i, &profile->events[i].quality);
	return caveats;
}

void profile_free(struct profile *profile)
{
	if (!profile)
		return;
	for (unsigned int i = 0; i < profile->nr_events; i++) {
		g_ptr_array_unref(profile->events[i].rows);
		quality_clear(&profile->events[i].quality);
	}
	g_free(profile->events);
	g_clear_pointer(&profile->log, sample_log_free);
	trie_clear(&profile->trie);
	g_ptr_array_unref(profile->contexts);
	g_ptr_array_unref(profile->symbols);
	g_string_chunk_free(profile->traces);
	g_free(profile->row_links);
	g_free(profile);
}
