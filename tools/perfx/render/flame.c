// SPDX-License-Identifier: GPL-2.0
#include "render/flame.h"

#include "base/text.h"

#include <stdlib.h>
#include <string.h>

#define BYTES_MAX (3 << 20)
#define NODES_MAX 60000
#define EVENTS_SHOWN_MAX 64
#define NAME_CHARACTERS_MAX 400
/* The most bytes that a node's or a frame's numbers take in the page. */
#define NODE_BYTES 48
#define FRAME_BYTES 20

enum frame_kind {
	FRAME_COMMAND,
	FRAME_USER,
	FRAME_KERNEL,
};

/* A frame does not own its strings, which are interned. */
struct frame {
	const char *name, *object;
	enum frame_kind kind;
	uint32_t label;
	/*
	 * While the page's size is being found, the last round that counted this frame. Once it has
	 * been written, its index in the page plus one.
	 */
	uint32_t mark;
};

struct flame {
	const struct profile *profile;
	/* The root's children are labelled with events, and all below them with frames. */
	struct trie trie;
	GHashTable *frame_set;
	GPtrArray *frames;
	GArray *symbol_labels; /* by symbol id: the label plus one, or 0 */
	/* Each node's share of its event's weight, or 0 if the node is never shown. */
	double *shares;
	double least;
	GHashTable *object_numbers;
	json_object *names, *objects, *frame_list;
};

static guint frame_hash(const void *frame)
{
	return g_str_hash(((const struct frame *)frame)->name);
}

static gboolean frame_equal(const void *first, const void *second)
{
	const struct frame *a = first, *b = second;

	return a->kind == b->kind && g_str_equal(a->name, b->name) &&
	       g_str_equal(a->object, b->object);
}

static uint32_t frame_label(struct flame *flame, const char *name, const char *object,
			    enum frame_kind kind)
{
	struct frame wanted = { name, object, kind, flame->frames->len, 0 };
	struct frame *frame = g_hash_table_lookup(flame->frame_set, &wanted);

	if (!frame) {
		frame = g_memdup2(&wanted, sizeof(wanted));
		g_hash_table_add(flame->frame_set, frame);
		g_ptr_array_add(flame->frames, frame);
	}
	return frame->label;
}

/* All the addresses in one object that have no symbol share a frame. */
static uint32_t symbol_label(struct flame *flame, const struct symbol *symbol)
{
	uint32_t *known;

	if (symbol->id >= flame->symbol_labels->len)
		g_array_set_size(flame->symbol_labels, symbol->id + 1);
	known = &g_array_index(flame->symbol_labels, uint32_t, symbol->id);
	if (!*known)
		*known = 1 + frame_label(flame, symbol->known ? symbol->name : symbol->object->name,
					 symbol->known ? symbol->object->name : "",
					 symbol->object->kernel ? FRAME_KERNEL : FRAME_USER);
	return *known - 1;
}

static void add_stack(const struct folded_stack *stack, void *context)
{
	struct flame *flame = context;
	uint32_t node = trie_child(&flame->trie, 0, stack->event);

	node = trie_child(&flame->trie, node,
			  frame_label(flame, stack->comm ? stack->comm : "", "", FRAME_COMMAND));
	for (size_t i = 0; i < stack->depth; i++)
		node = trie_child(&flame->trie, node, symbol_label(flame, stack->frames[i]));
	weight_add(&flame->trie.nodes[node].self, stack->weight);
}

static uint64_t weight_of(const struct flame *flame, uint32_t node)
{
	const struct weight *total = &flame->trie.links[node].total;

	return total->period ? total->period : total->samples;
}

static struct frame *frame_of(const struct flame *flame, uint32_t node)
{
	return flame->frames->pdata[flame->trie.nodes[node].label];
}

static void compute_shares(struct flame *flame)
{
	size_t events = 0;

	flame->shares = g_new0(double, flame->trie.count);
	for (uint32_t node = 1; node < flame->trie.count; node++) {
		uint32_t parent = flame->trie.nodes[node].parent;

		if (!parent)
			flame->shares[node] = ++events <= EVENTS_SHOWN_MAX;
		else if (flame->shares[parent] > 0 && weight_of(flame, parent))
			flame->shares[node] = flame->shares[parent] *
					      MIN((double)weight_of(flame, node) /
							  (double)weight_of(flame, parent),
						  1);
	}
}

static bool is_shown(const struct flame *flame, uint32_t node)
{
	return flame->shares[node] > flame->least;
}

/* Returns @name escaped and shortened, as the page will show it. */
static char *shown_name(const char *name)
{
	g_autofree char *safe = text_safe(name);

	return g_utf8_strlen(safe, -1) <= NAME_CHARACTERS_MAX
		       ? g_steal_pointer(&safe)
		       : g_strdup_printf(
				 "%.*s…",
				 (int)(g_utf8_offset_to_pointer(safe, NAME_CHARACTERS_MAX) - safe),
				 safe);
}

static size_t name_bytes(const char *name)
{
	g_autofree char *shown = shown_name(name);
	size_t bytes = sizeof("\"\",");

	for (const char *at = shown; *at; at++)
		bytes += *at == '<' ? strlen("\\u003c") : *at == '"' || *at == '\\' ? 2 : 1;
	return bytes;
}

static bool fits(const struct flame *flame, uint32_t round)
{
	size_t nodes = 0, bytes = 0;

	for (uint32_t node = 1; node < flame->trie.count; node++) {
		struct frame *frame;

		if (!is_shown(flame, node) || !flame->trie.nodes[node].parent)
			continue;
		frame = frame_of(flame, node);
		bytes += NODE_BYTES;
		if (frame->mark != round)
			bytes += FRAME_BYTES + name_bytes(frame->name) + name_bytes(frame->object);
		frame->mark = round;
		if (++nodes > NODES_MAX || bytes > BYTES_MAX)
			return false;
	}
	return true;
}

static void add_name(json_object *list, const char *key, const char *name)
{
	g_autofree char *shown = shown_name(name);

	json_add_string(list, key, shown);
}

static uint32_t frame_number(struct flame *flame, struct frame *frame)
{
	if (frame->mark)
		return frame->mark - 1;
	if (!g_hash_table_contains(flame->object_numbers, frame->object)) {
		g_hash_table_insert(flame->object_numbers, (char *)frame->object,
				    GSIZE_TO_POINTER(json_object_array_length(flame->objects)));
		add_name(flame->objects, NULL, frame->object);
	}
	add_name(flame->names, NULL, frame->name);
	frame->mark = json_object_array_length(flame->names);
	json_add_u64(flame->frame_list, NULL,
		     GPOINTER_TO_SIZE(g_hash_table_lookup(flame->object_numbers, frame->object)));
	json_add_int(flame->frame_list, NULL, frame->kind);
	return frame->mark - 1;
}

struct pending {
	uint32_t node, depth;
	struct frame *frame;
};

static int later_name_first(const void *a, const void *b)
{
	return strcmp(((const struct pending *)b)->frame->name,
		      ((const struct pending *)a)->frame->name);
}

/* Lists the nodes in pre-order, siblings by name. Each is its depth, frame, weight and samples. */
static void add_nodes(struct flame *flame, json_object *list, struct pending root)
{
	g_autoptr(GArray) stack = g_array_new(false, false, sizeof(struct pending));

	g_array_append_val(stack, root);
	while (stack->len) {
		struct pending next = g_array_index(stack, struct pending, stack->len - 1);
		const struct trie_links *links = flame->trie.links;
		size_t first = g_array_set_size(stack, stack->len - 1)->len;

		json_add_u64(list, NULL, next.depth);
		json_add_u64(list, NULL, frame_number(flame, next.frame));
		json_add_u64(list, NULL, weight_of(flame, next.node));
		json_add_u64(list, NULL, links[next.node].total.samples);
		for (uint32_t node = links[next.node].first_child; node;
		     node = links[node].next_sibling) {
			struct pending child = { node, next.depth + 1, frame_of(flame, node) };

			if (is_shown(flame, node))
				g_array_append_val(stack, child);
		}
		qsort(&g_array_index(stack, struct pending, first), stack->len - first,
		      sizeof(root), later_name_first);
	}
}

static void add_events(struct flame *flame, json_object *list)
{
	struct frame all = { "all", "", FRAME_COMMAND, 0, 0 };
	g_autofree uint32_t *roots = g_new0(uint32_t, flame->profile->nr_events + 1);

	for (uint32_t node = flame->trie.links[0].first_child; node;
	     node = flame->trie.links[node].next_sibling)
		roots[flame->trie.nodes[node].label] = node;
	for (unsigned int i = 0; i < flame->profile->nr_events; i++) {
		json_object *event;

		if (!(flame->shares[roots[i]] > 0))
			continue;
		event = json_add_object(list, NULL);
		add_name(event, "name", flame->profile->events[i].name);
		add_nodes(flame, json_add_array(event, "nodes"),
			  (struct pending){ roots[i], 0, &all });
	}
}

json_object *flame_json(const struct profile *profile, double *least_percent)
{
	g_autoptr(GHashTable) frame_set = g_hash_table_new(frame_hash, frame_equal);
	g_autoptr(GHashTable) object_numbers = g_hash_table_new(g_str_hash, g_str_equal);
	g_autoptr(GPtrArray) frames = g_ptr_array_new_with_free_func(g_free);
	g_autoptr(GArray) symbol_labels = g_array_new(false, true, sizeof(uint32_t));
	json_object *json = json_object_new_object();
	struct flame flame = {
		.profile = profile,
		.frame_set = frame_set,
		.frames = frames,
		.symbol_labels = symbol_labels,
		.object_numbers = object_numbers,
		.names = json_add_array(json, "names"),
		.objects = json_add_array(json, "objects"),
		.frame_list = json_add_array(json, "frames"),
	};

	trie_init(&flame.trie);
	profile_walk_stacks(profile, add_stack, &flame);
	trie_finish(&flame.trie);
	compute_shares(&flame);
	for (uint32_t round = 1; !fits(&flame, round); round++)
		flame.least = MAX(flame.least * 1.5, 1e-6);
	for (size_t i = 0; i < frames->len; i++)
		((struct frame *)frames->pdata[i])->mark = 0;
	add_events(&flame, json_add_array(json, "events"));

	*least_percent = 100 * MIN(flame.least, 1);
	g_free(flame.shares);
	trie_clear(&flame.trie);
	return json;
}
