// SPDX-License-Identifier: GPL-2.0
#include "analysis/address_profile.h"

#include "events/event.h"

/* The sets that find the elements of the profile's arrays. */
struct address_index {
	GStringChunk *names;
	GHashTable *mappings, *functions, *locations, *contexts;
	struct session *session;
	/* The locations in files that have a build ID, which later sessions need no DWARF for. */
	GHashTable *lasting;
	/* The struct seen_frame of that session. */
	GHashTable *seen;
};

struct seen_frame {
	const struct symbol *symbol;
	uint64_t offset;
	struct profiled_location *location;
};

static guint mapping_hash(const void *data)
{
	const struct profiled_mapping *mapping = data;

	return g_direct_hash(mapping->path) + g_direct_hash(mapping->build_id) +
	       (guint)(mapping->offset >> 12);
}

static gboolean mapping_equal(const void *a, const void *b)
{
	const struct profiled_mapping *left = a, *right = b;

	return left->path == right->path && left->build_id == right->build_id &&
	       left->offset == right->offset && left->size == right->size;
}

static guint function_hash(const void *data)
{
	const struct profiled_function *function = data;

	return g_direct_hash(function->name) + 3 * g_direct_hash(function->file);
}

static gboolean function_equal(const void *a, const void *b)
{
	const struct profiled_function *left = a, *right = b;

	return left->name == right->name && left->file == right->file;
}

static guint location_hash(const void *data)
{
	const struct profiled_location *location = data;

	return (guint)location->address + 8191 * location->mapping;
}

static gboolean address_equal(const void *a, const void *b)
{
	const struct profiled_location *left = a, *right = b;

	return left->address == right->address && left->mapping == right->mapping;
}

static guint seen_hash(const void *data)
{
	const struct seen_frame *seen = data;

	return (guint)seen->offset + 8191 * seen->symbol->id;
}

static gboolean seen_equal(const void *a, const void *b)
{
	const struct seen_frame *left = a, *right = b;

	return left->symbol == right->symbol && left->offset == right->offset;
}

/* Generated code reuses addresses, so the lines are compared too. */
static gboolean location_equal(const void *a, const void *b)
{
	const struct profiled_location *left = a, *right = b;

	return address_equal(a, b) && left->nr_lines == right->nr_lines &&
	       !memcmp(left->lines, right->lines, left->nr_lines * sizeof(*left->lines));
}

struct address_profile *address_profile_new(void)
{
	struct address_profile *profile = g_new0(struct address_profile, 1);

	profile->mappings = g_ptr_array_new_with_free_func(g_free);
	profile->functions = g_ptr_array_new_with_free_func(g_free);
	profile->locations = g_ptr_array_new_with_free_func(g_free);
	profile->contexts = g_ptr_array_new_with_free_func(g_free);
	profile->events = g_array_new(false, false, sizeof(struct profiled_event));
	trie_init(&profile->trie);
	profile->index = g_new(struct address_index, 1);
	*profile->index = (struct address_index){
		.names = g_string_chunk_new(1 << 16),
		.mappings = g_hash_table_new(mapping_hash, mapping_equal),
		.functions = g_hash_table_new(function_hash, function_equal),
		.locations = g_hash_table_new(location_hash, location_equal),
		.contexts = g_hash_table_new(row_key_hash, row_key_equal),
		.lasting = g_hash_table_new(location_hash, address_equal),
		.seen = g_hash_table_new_full(seen_hash, seen_equal, g_free, NULL),
	};
	return profile;
}

void address_profile_free(struct address_profile *profile)
{
	if (!profile)
		return;
	g_hash_table_unref(profile->index->mappings);
	g_hash_table_unref(profile->index->functions);
	g_hash_table_unref(profile->index->locations);
	g_hash_table_unref(profile->index->contexts);
	g_hash_table_unref(profile->index->lasting);
	g_hash_table_unref(profile->index->seen);
	g_string_chunk_free(profile->index->names);
	g_free(profile->index);
	g_ptr_array_unref(profile->mappings);
	g_ptr_array_unref(profile->functions);
	g_ptr_array_unref(profile->locations);
	g_ptr_array_unref(profile->contexts);
	g_array_unref(profile->events);
	trie_clear(&profile->trie);
	g_free(profile);
}

void address_profile_begin(struct address_profile *profile, struct session *session)
{
	profile->index->session = session;
	g_hash_table_remove_all(profile->index->seen);
}

static const char *own_name(struct address_profile *profile, const char *name)
{
	return name ? g_string_chunk_insert_const(profile->index->names, name) : NULL;
}

/* Returns the member of @set that equals @wanted. A new one is copied, and added to @array too. */
static void *find_or_add(GHashTable *set, GPtrArray *array, const void *wanted, size_t size)
{
	void *kept = g_hash_table_lookup(set, wanted);

	if (!kept) {
		kept = g_memdup2(wanted, size);
		g_hash_table_add(set, kept);
		g_ptr_array_add(array, kept);
	}
	return kept;
}

static struct profiled_mapping *mapping_of(struct address_profile *profile,
					   const struct code_mapping *mapped)
{
	const struct profiled_mapping wanted = {
		.path = own_name(profile, mapped->object->path),
		.build_id = own_name(profile, build_id_text(&mapped->build_id).text),
		.start = mapped->start,
		.size = mapped->end - mapped->start,
		.offset = mapped->offset,
		.id = profile->mappings->len + 1,
		.kernel = mapped->object->kernel,
	};

	return find_or_add(profile->index->mappings, profile->mappings, &wanted, sizeof(wanted));
}

static struct profiled_line line_of(struct address_profile *profile,
				    const struct source_frame *frame)
{
	const struct profiled_function wanted = { own_name(profile, frame->symbol->name),
						  own_name(profile, frame->file ?: ""),
						  profile->functions->len + 1 };
	const struct profiled_function *function =
		find_or_add(profile->index->functions, profile->functions, &wanted, sizeof(wanted));

	return (struct profiled_line){ function->id, frame->line };
}

/* @place has the location's mapping and address. */
static struct profiled_location *add_location(struct address_profile *profile,
					      const struct profiled_location *place,
					      const struct source_frames *source)
{
	size_t count = source ? source->count : 0;
	size_t size = sizeof(*place) + count * sizeof(struct profiled_line);
	g_autofree struct profiled_location *wanted = g_malloc(size);

	*wanted = *place;
	wanted->id = profile->locations->len + 1;
	wanted->nr_lines = count;
	for (size_t i = 0; i < count; i++)
		wanted->lines[i] = line_of(profile, &source->frame[i]);
	return find_or_add(profile->index->locations, profile->locations, wanted, size);
}

/* A caller's location is inside its call instruction. */
static struct profiled_location *find_location(struct address_profile *profile,
					       const struct stack_frame *frame, bool named)
{
	struct profiled_location place = { .address = frame->address - frame->is_return };
	struct profiled_location *location;
	struct profiled_mapping *mapping;
	struct code_mapping mapped;

	/* Outside every mapping, no later tool can find a name. All such frames are "[unknown]". */
	if (!address_space_mapping(frame->space, place.address, &mapped)) {
		place.address = named ? place.address : 0;
		return add_location(profile, &place, frame_source(frame));
	}
	mapping = mapping_of(profile, &mapped);
	place.mapping = mapping->id;
	place.address += mapping->start - mapped.start;
	if (!named)
		return add_location(profile, &place, NULL);
	location = g_hash_table_lookup(profile->index->lasting, &place);
	if (location)
		return location;
	location = add_location(profile, &place, frame_source(frame));
	mapping->has_functions = true;
	mapping->has_lines |= location->lines[0].line != 0;
	/* The kernel's mappings also hold code that comes and goes, such as BPF programs. */
	if (*mapping->build_id && !mapping->kernel)
		g_hash_table_add(profile->index->lasting, location);
	return location;
}

static const struct profiled_location *location_of(struct address_profile *profile,
						   const struct stack_frame *frame)
{
	struct seen_frame wanted = { frame_symbol(frame), 0, NULL }, *seen;
	uint64_t address = frame->address - frame->is_return;

	if (!address_space_dso(frame->space, address, &wanted.offset) && wanted.symbol->known)
		wanted.offset = address;
	seen = g_hash_table_lookup(profile->index->seen, &wanted);
	if (!seen) {
		wanted.location = find_location(profile, frame, wanted.symbol->known);
		seen = g_memdup2(&wanted, sizeof(wanted));
		g_hash_table_add(profile->index->seen, seen);
	}
	return seen->location;
}

static uint32_t event_index(struct address_profile *profile, const struct recorded_event *recorded)
{
	const struct profiled_event wanted = {
		.name = own_name(profile, session_event_name(profile->index->session, recorded)),
		.is_clock = event_is_clock(&recorded->attr),
	};

	for (guint i = 0; i < profile->events->len; i++) {
		if (g_array_index(profile->events, struct profiled_event, i).name == wanted.name)
			return i;
	}
	return g_array_append_val(profile->events, wanted)->len - 1;
}

static const struct context *context_of(struct address_profile *profile,
					const struct resolved_sample *resolved, struct row_key key)
{
	struct context wanted, *context;

	key.comm = own_name(profile, resolved->task->comm->name);
	key.cgroup = own_name(profile,
			      session_cgroup(profile->index->session, resolved->sample->cgroup));
	key.trace = own_name(profile, key.trace);
	key.event = event_index(profile, resolved->event);
	wanted = (struct context){ key, 0 };
	context = find_or_add(profile->index->contexts, profile->contexts, &wanted, sizeof(wanted));
	if (!context->node)
		context->node = trie_child(&profile->trie, 0, profile->contexts->len - 1);
	return context;
}

void address_profile_add(struct address_profile *profile, const struct resolved_sample *resolved,
			 struct row_key key, const struct stack_frame *callers, size_t nr_callers)
{
	const struct session *session = profile->index->session;
	const struct stack_frame sampled = sampled_frame(session, resolved);
	const struct profiled_location *leaf = location_of(profile, &sampled);
	const struct context *context = context_of(profile, resolved, key);
	const struct weight weight = { resolved->period, 1 };
	uint64_t time = recording_time_of_day(session->recording, resolved->sample->time);
	uint32_t node = context->node;

	while (nr_callers--)
		node = trie_child(&profile->trie, node,
				  location_of(profile, &callers[nr_callers])->id);
	node = trie_child(&profile->trie, node, leaf->id);
	weight_add(&profile->trie.nodes[node].self, weight);
	weight_add(
		&g_array_index(profile->events, struct profiled_event, context->key.event).weight,
		weight);
	if (leaf->mapping)
		((struct profiled_mapping *)profile->mappings->pdata[leaf->mapping - 1])->samples++;
	if (time && (!profile->first_time || time < profile->first_time))
		profile->first_time = time;
}
