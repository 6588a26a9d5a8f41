/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A profile by address, where struct profile is by function. It has what the pprof format needs:
 * each frame's mapping, source line and inlined functions. It keeps its own copy of each name, so
 * it can take the samples of many recordings in turn.
 *
 * Processes load a file at different addresses. All of them share the mapping of the first that was
 * sampled, so that memory follows the distinct stacks, and not the number of processes.
 */
#ifndef PERFX_ANALYSIS_ADDRESS_PROFILE_H
#define PERFX_ANALYSIS_ADDRESS_PROFILE_H

#include "analysis/row_key.h"
#include "analysis/stack.h"
#include "analysis/trie.h"

/* In all of these, an ID is the element's index in its array plus one, and 0 means none. */

struct profiled_mapping {
	const char *path, *build_id; /* in hexadecimal; "" if there is none */
	uint64_t start, size, offset;
	uint32_t id;
	bool kernel;
	/* Whether any of its locations has a function, and a source line. */
	bool has_functions, has_lines;
	/* How many samples fell in it. */
	uint64_t samples;
};

struct profiled_function {
	const char *name, *file; /* "" if the file is unknown */
	uint32_t id;
};

struct profiled_location {
	uint64_t address;
	uint32_t id, mapping;
	/* Innermost first. An address that has no name has none. */
	uint32_t nr_lines;
	struct profiled_line {
		uint32_t function, line;
	} lines[];
};

struct profiled_event {
	const char *name;
	/* Its periods are nanoseconds of CPU time. */
	bool is_clock;
	struct weight weight;
};

typedef struct address_profile {
	GPtrArray *mappings, *functions, *locations;
	/* struct profiled_event, of the events that have samples. */
	GArray *events;
	/* struct context, whose keys have the command, the cgroup and the other sort keys. */
	GPtrArray *contexts;
	/* The root's children are labelled with indexes of contexts, all below with location IDs.
	 */
	struct trie trie;
	/* The time of day of the first sample, in nanoseconds since 1970; 0 if it is unknown. */
	uint64_t first_time;

	struct address_index *index;
} address_profile_t;

struct address_profile *address_profile_new(void);
void address_profile_free(struct address_profile *profile);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(address_profile_t, address_profile_free)

/* Call this before the first sample of each session. */
void address_profile_begin(struct address_profile *profile, struct session *session);
/* Adds a sample under the sort keys in @key. @callers are its other frames, innermost first. */
void address_profile_add(struct address_profile *profile, const struct resolved_sample *resolved,
			 struct row_key key, const struct stack_frame *callers, size_t nr_callers);

#endif
