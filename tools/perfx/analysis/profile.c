// SPDX-License-Identifier: GPL-2.0
/* Adds the samples to the trie. A report's speed depends on this loop. */
#include "analysis/profile.h"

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

guint row_key_hash(const void *data)
{
	const struct row_key *key = data;
	uint64_t names = (uintptr_t)key->comm + 3 * (uintptr_t)key->object +
			 5 * (uintptr_t)key->cgroup + 7 * (uintptr_t)key->trace +
			 11 * (uintptr_t)key->symbol + 13 * (uintptr_t)key->srcline;
	uint64_t numbers = ((uint64_t)key->pid << 40) ^ ((uint64_t)key->tid << 20) ^
			   ((uint64_t)key->cpu << 10) ^ key->event;

	return (names + 8191 * numbers) * UINT64_C(0x9e3779b97f4a7c15) >> 32;
}

gboolean row_key_equal(const void *a, const void *b)
{
	return !memcmp(a, b, sizeof(struct row_key));
}

static struct profile_event *event_at(struct profile *profile, unsigned int index)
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

static uint32_t context_node(struct collector *collector, const struct row_key *key)
{
	struct context **recent =
		&collector->recent[row_key_hash(key) >> (32 - RECENT_CONTEXT_BITS)];
	struct profile *profile = collector->profile;

	if (*recent && row_key_equal(&(*recent)->key, key))
		return (*recent)->node;
	*recent = g_hash_table_lookup(collector->contexts, key);
	if (!*recent) {
		*recent = g_new(struct context, 1);
		(*recent)->key = *key;
		(*recent)->node = trie_child(&profile->trie, 0, profile->contexts->len);
		g_ptr_array_add(profile->contexts, *recent);
		g_hash_table_add(collector->contexts, *recent);
	}
	return (*recent)->node;
}

static inline uint32_t descend(struct profile *profile, uint32_t node, const struct symbol *symbol)
{
	if (G_UNLIKELY(symbol->id >= profile->symbols->len))
		g_ptr_array_set_size(profile->symbols, (int)symbol->id + 1);
	profile->symbols->pdata[symbol->id] = (void *)symbol;
	return trie_child(&profile->trie, node, symbol->id);
}

/* Adds the frame's inlined functions, or its line, or both. */
static uint32_t descend_source(struct collector *collector, uint32_t node,
			       const struct stack_frame *frame)
{
	const struct source_frames *source = frame_source(frame);
	struct profile *profile = collector->profile;
	bool inlined = profile->options.inlined;

	for (size_t i = inlined ? source->count : 1; i--;) {
		struct source_frame shown = source->frame[i];

		if (!inlined)
			shown.symbol = source->frame[source->count - 1].symbol;
		node = descend(profile, node,
			       collector->keys & 1 << SORT_SRCLINE
				       ? address_space_line_symbol(frame->space, &shown)
				       : shown.symbol);
	}
	return node;
}

static inline uint32_t descend_frame(struct collector *collector, uint32_t node,
				     const struct stack_frame *frame)
{
	return G_UNLIKELY(collector->needs_source)
		       ? descend_source(collector, node, frame)
		       : descend(collector->profile, node, frame_symbol(frame));
}

/* Adds the frames that lead to @leaf, and not that itself. */
static uint32_t descend_callers(struct collector *collector, const struct resolved_sample *resolved,
				uint32_t node, const struct symbol *leaf)
{
	struct profile *profile = collector->profile;
	struct stack *stack = &collector->stack;
	size_t first_caller;

	stack_fill(stack, collector->session, resolved, profile->options.max_depth);
	quality_add_stack(&profile->events[resolved->event->index].quality, stack, resolved);
	/* A precise sample's chain starts where the interrupt came, which may be elsewhere. */
	first_caller = stack->depth && (stack->frames[0].address == resolved->sample->ip ||
					frame_symbol(&stack->frames[0]) == leaf);
	for (size_t i = stack->depth; i-- > first_caller;)
		node = descend_frame(collector, node, &stack->frames[i]);
	return node;
}

static void add_hit(struct collector *collector, const struct resolved_sample *resolved)
{
	struct profile *profile = collector->profile;
	const struct stack_frame leaf = sampled_frame(collector->session, resolved);
	struct row_key key = { .pending_comm = resolved->task->comm,
			       .event = resolved->event->index };
	struct profile_event *event = event_at(profile, key.event);
	uint32_t node;

	event->whole_period += resolved->period;
	event->quality.period += resolved->period;
	if (!resolved->selected)
		return;
	fill_sort_keys(collector, resolved, &key);
	if (!collector->needs_symbols)
		key.object = address_space_object(leaf.space, leaf.address)->name;
	node = context_node(collector, &key);
	if (collector->needs_symbols) {
		const struct symbol *symbol = frame_symbol(&leaf);

		quality_add_sample(&event->quality, symbol);
		if (profile->options.stacks && attr_has_stacks(resolved->attr)) {
			event->has_stacks = true;
			node = descend_callers(collector, resolved, node, symbol);
		}
		node = collector->needs_source ? descend_source(collector, node, &leaf)
					       : descend(profile, node, symbol);
	}
	weight_add(&profile->trie.nodes[node].self, (struct weight){ resolved->period, 1 });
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
	while ((resolved = session_next(session, error)))
		add_hit(collector, resolved);
	g_string_free(collector->trace, true);
	g_hash_table_unref(collector->contexts);
}

struct profile *profile_read(struct session *session, const struct profile_options *options,
			     GError **error)
{
	struct profile *profile = g_new0(struct profile, 1);

	profile->options = *options;
	profile->contexts = g_ptr_array_new_with_free_func(g_free);
	profile->symbols = g_ptr_array_new();
	profile->traces = g_string_chunk_new(4096);
	trie_init(&profile->trie);
	collect(profile, session, error);

	for (unsigned int i = 0; i < session->recording->events->len; i++)
		event_at(profile, i)->name =
			session_event_name(session, recording_event(session->recording, i));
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
	trie_clear(&profile->trie);
	g_ptr_array_unref(profile->contexts);
	g_ptr_array_unref(profile->symbols);
	g_string_chunk_free(profile->traces);
	g_free(profile->row_links);
	g_free(profile);
}
