/* SPDX-License-Identifier: GPL-2.0 */
/* A profile's stacks as the page shows them: by event, then by command, then by function. */
#ifndef PERFX_RENDER_FLAME_TREE_H
#define PERFX_RENDER_FLAME_TREE_H

#include "analysis/profile.h"

/* page/stacks.js has the same numbers. */
enum frame_kind {
	FRAME_COMMAND,
	FRAME_USER,
	FRAME_KERNEL,
	/* It stands for the frames that did not fit the page. */
	FRAME_SMALL,
};

/* A frame does not own its strings, which are interned. */
struct frame {
	/* @name is "" for all the addresses in an object that have no symbol. */
	const char *name, *object;
	enum frame_kind kind;
	bool inlined;
	/* -d or -S leaves out its row, and the stacks that end in it. */
	bool filtered_out;
};

/* The first two frames are FRAME_SMALL. */
#define SMALL_FRAME(filtered_out) ((uint32_t)(filtered_out))

struct flame_tree {
	/* The root's children are labelled with events, and all below with indexes of @frames. */
	struct trie trie;
	GArray *frames;
	/* The node that each of the profile's nodes became. */
	uint32_t *of_profile_node;
};

/* @profile must have been read with options.stacks. */
void flame_tree_init(struct flame_tree *tree, const struct profile *profile);
void flame_tree_clear(struct flame_tree *tree);

static inline const struct frame *flame_tree_frame(const struct flame_tree *tree, uint32_t label)
{
	return &g_array_index(tree->frames, struct frame, label);
}

/* One function of one command, as a row of `perfx report`. Both are labels. */
struct function_row {
	uint32_t event, command, frame;
	struct weight self, total;
};

/* Returns an array of all struct function_row, which the caller frees. */
GArray *flame_tree_rows(const struct flame_tree *tree);

#endif
