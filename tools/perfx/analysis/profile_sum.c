// SPDX-License-Identifier: GPL-2.0
#include "analysis/profile_sum.h"

struct profile_sum {
	struct profile *profile;
	GStringChunk *names;
	/* Sets of struct context, struct object and struct symbol, whose strings are in @names. */
	GHashTable *contexts, *objects, *symbols;
};

static guint object_hash(const void *data)
{
	return g_direct_hash(((const struct object *)data)->name);
}

static gboolean object_equal(const void *a, const void *b)
{
	const struct object *left = a, *right = b;

	return left->name == right->name && left->kernel == right->kernel;
}

static guint symbol_hash(const void *data)
{
	const struct symbol *symbol = data;

	return g_direct_hash(symbol->name) + 3 * g_direct_hash(symbol->object) +
	       5 * g_direct_hash(symbol->srcline);
}

static gboolean symbol_equal(const void *a, const void *b)
{
	const struct symbol *left = a, *right = b;

	return left->name == right->name && left->object == right->object &&
	       left->inlined == right->inlined && left->srcline == right->srcline;
}

struct profile_sum *profile_sum_new(const struct profile_options *options)
{
	struct profile_sum *sum = g_new(struct profile_sum, 1);

	*sum = (struct profile_sum){
		.profile = profile_new(options),
		.names = g_string_chunk_new(1 << 16),
		.contexts = g_hash_table_new(row_key_hash, row_key_equal),
		.objects = g_hash_table_new_full(object_hash, object_equal, g_free, NULL),
		.symbols = g_hash_table_new_full(symbol_hash, symbol_equal, g_free, NULL),
	};
	return sum;
}

void profile_sum_free(struct profile_sum *sum)
{
	if (!sum)
		return;
	profile_free(sum->profile);
	g_hash_table_unref(sum->symbols);
	g_hash_table_unref(sum->objects);
	g_hash_table_unref(sum->contexts);
	g_string_chunk_free(sum->names);
	g_free(sum);
}

static const char *own_name(struct profile_sum *sum, const char *name)
{
	return name ? g_string_chunk_insert_const(sum->names, name) : NULL;
}

static const struct object *own_object(struct profile_sum *sum, const struct object *object)
{
	struct object wanted = *object, *kept;

	wanted.name = own_name(sum, object->name);
	kept = g_hash_table_lookup(sum->objects, &wanted);
	if (!kept) {
		wanted.path = own_name(sum, object->path);
		kept = g_memdup2(&wanted, sizeof(wanted));
		g_hash_table_add(sum->objects, kept);
	}
	return kept;
}

/* @function is the sum's own symbol for symbol->function. */
static const struct symbol *own_symbol(struct profile_sum *sum, const struct symbol *symbol,
				       const struct symbol *function)
{
	struct symbol wanted = *symbol, *kept;

	wanted.object = own_object(sum, symbol->object);
	wanted.name = own_name(sum, symbol->name);
	wanted.srcline = own_name(sum, symbol->srcline);
	wanted.function = function;
	kept = g_hash_table_lookup(sum->symbols, &wanted);
	if (!kept) {
		wanted.id = sum->profile->symbols->len;
		kept = g_memdup2(&wanted, sizeof(wanted));
		g_hash_table_add(sum->symbols, kept);
		g_ptr_array_add(sum->profile->symbols, kept);
	}
	return kept;
}

/* Returns the sum's label for each label of @profile. The caller frees the array. */
static uint32_t *add_symbols(struct profile_sum *sum, const struct profile *profile)
{
	uint32_t *labels = g_new0(uint32_t, profile->symbols->len + 1);

	for (guint i = 0; i < profile->symbols->len; i++) {
		const struct symbol *symbol = profile->symbols->pdata[i], *function;

		if (!symbol)
			continue;
		function = symbol->function ? own_symbol(sum, symbol->function, NULL) : NULL;
		labels[i] = own_symbol(sum, symbol, function)->id;
	}
	return labels;
}

/* A recording may have several events of one name. The Nth of them matches the sum's Nth. */
static unsigned int *add_events(struct profile_sum *sum, const struct profile *profile)
{
	unsigned int *indexes = g_new0(unsigned int, profile->nr_events + 1);
	g_autofree bool *taken = g_new0(bool, sum->profile->nr_events + profile->nr_events + 1);

	for (unsigned int i = 0; i < profile->nr_events; i++) {
		const struct profile_event *event = &profile->events[i];
		const char *name = own_name(sum, event->name);
		struct profile_event *own;
		unsigned int at = 0;

		while (at < sum->profile->nr_events &&
		       (taken[at] || sum->profile->events[at].name != name))
			at++;
		taken[at] = true;
		indexes[i] = at;
		own = profile_event_at(sum->profile, at);
		own->name = name;
		own->type = event->type;
		own->config = event->config;
		own->has_stacks |= event->has_stacks;
		own->whole_period += event->whole_period;
		quality_add_counts(&own->quality, &event->quality);
	}
	return indexes;
}

static uint32_t add_context(struct profile_sum *sum, struct row_key key, const unsigned int *events)
{
	key.comm = own_name(sum, key.comm);
	key.object = own_name(sum, key.object);
	key.cgroup = own_name(sum, key.cgroup);
	key.trace = own_name(sum, key.trace);
	key.event = events[key.event];
	return profile_context(sum->profile, sum->contexts, &key)->node;
}

static void add_log(struct sample_log *sum, const struct sample_log *log,
		    const unsigned int *events, const uint32_t *nodes)
{
	for (guint event = 0; event < log->events->len; event++) {
		const struct event_log *own = sample_log_event(log, event);

		for (guint i = 0; i < own->samples->len; i++) {
			struct logged_sample sample =
				g_array_index(own->samples, struct logged_sample, i);

			sample.node = nodes[sample.node];
			sample.rank = own->halvings;
			sample_log_add(sum, events[event], sample);
		}
	}
}

unsigned int *profile_sum_add(struct profile_sum *sum, const struct profile *profile)
{
	unsigned int *events = add_events(sum, profile);
	g_autofree uint32_t *labels = add_symbols(sum, profile);
	g_autofree uint32_t *nodes = g_new0(uint32_t, profile->trie.count);
	struct trie *trie = &sum->profile->trie;

	/* A parent comes before its children, so its node in the sum is known by then. */
	for (uint32_t i = 1; i < profile->trie.count; i++) {
		const struct trie_node *node = &profile->trie.nodes[i];

		if (node->parent) {
			nodes[i] = trie_child(trie, nodes[node->parent], labels[node->label]);
		} else {
			const struct context *context = profile->contexts->pdata[node->label];

			nodes[i] = add_context(sum, context->key, events);
		}
		weight_add(&trie->nodes[nodes[i]].self, node->self);
	}
	if (profile->log)
		add_log(sum->profile->log, profile->log, events, nodes);
	return events;
}

struct profile *profile_sum_finish(struct profile_sum *sum)
{
	trie_finish(&sum->profile->trie);
	profile_make_rows(sum->profile);
	return sum->profile;
}
