/* SPDX-License-Identifier: GPL-2.0 */
/* The call tree under one row of a profile, as perf draws it. */
#ifndef PERFX_ANALYSIS_CALL_TREE_H
#define PERFX_ANALYSIS_CALL_TREE_H

#include "analysis/profile.h"

enum call_order {
	/* From the outermost frame to the row's own samples, and from the row to its callees. */
	CALLERS_FIRST,
	/* From the row out to its callers. */
	CALLEES_FIRST,
};

struct call_tree_options {
	enum call_order order;
	/* Branches below this share are left out, and are never built. */
	double min_percent;
	/* The percentage is of the branch's parent, not of the event. */
	bool relative;
};

typedef struct call_tree {
	/* NULL in the root, which stands for the row. */
	const struct symbol *symbol;
	struct weight total;
	/* The weight of the chains that end here. */
	struct weight self;
	/* The children are sorted heaviest first. */
	struct call_tree *first_child, *next_sibling;
} call_tree_t;

/* Returns false if the whole of @row is below the threshold, as most rows are. */
static inline bool call_tree_has_branches(const struct profile_event *event, const struct row *row,
					  const struct call_tree_options *options)
{
	return options->relative ||
	       profile_percent(event, row->total.period) >= options->min_percent;
}

/* Builds the tree of @row. The profile must have stacks, and is unchanged on return. */
struct call_tree *call_tree_new(struct profile *profile, const struct row *row,
				const struct call_tree_options *options);
void call_tree_free(struct call_tree *tree);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(call_tree_t, call_tree_free)

#endif
