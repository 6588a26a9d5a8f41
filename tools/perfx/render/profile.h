/* SPDX-License-Identifier: GPL-2.0 */
/* A profile as perf's --stdio text, as JSON, and as folded stacks. */
#ifndef PERFX_RENDER_PROFILE_H
#define PERFX_RENDER_PROFILE_H

#include "analysis/call_tree.h"
#include "render/json.h"

enum tree_shape {
	TREE_NONE,
	TREE_GRAPH,
	/* These two print each call chain whole: one frame to a line, or all on one line. */
	TREE_FLAT,
	TREE_FOLDED,
};

enum tree_value {
	VALUE_PERCENT,
	VALUE_PERIOD,
	VALUE_COUNT,
};

struct tree_style {
	enum tree_shape shape;
	enum tree_value value;
	struct call_tree_options options;
	/* At most this many chains or top branches under a row; 0 for all. */
	uint64_t limit;
};

struct profile_style {
	bool show_samples, show_period;
	/* Leave out the lines that start with '#'. */
	bool quiet;
	double percent_limit;
	/* If not NULL, this separates the cells and they are not padded. */
	const char *separator;
	struct tree_style tree;
};

void profile_print(FILE *out, struct profile *profile, const struct profile_style *style);

/* Adds "events" to @document. */
void profile_add_json(json_object *document, struct profile *profile,
		      const struct profile_style *style);

/*
 * Prints sorted lines of "command;outer;inner WEIGHT". With several events, each line starts with
 * its event's name.
 */
void profile_print_folded(FILE *out, const struct profile *profile, bool by_period);

/*
 * Returns a sentence, which the caller frees, on how many stacks were cut short and why. Returns
 * NULL if no stack was unwound.
 */
char *unwinding_note(const struct unwind_tally *tally);

/* The rest is shared by the files that implement this header. */

void call_tree_print(FILE *out, const struct call_tree *root, const struct profile_event *event,
		     const struct tree_style *style);

/* Returns whether the table has a Children column. */
static inline bool shows_children(const struct profile *profile, const struct profile_event *event)
{
	return profile->options.children && event->has_stacks;
}

static inline bool shows_row(const struct profile_event *event, const struct row *row,
			     const struct profile_style *style)
{
	return profile_percent(event, row->total.period) >= style->percent_limit;
}

#endif
