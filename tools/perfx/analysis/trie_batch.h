/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Several paths that go down a trie together. Each step of one path waits for two loads from
 * memory, but those of different paths can overlap. Siblings get the same order as if the paths
 * went one by one.
 */
#ifndef PERFX_ANALYSIS_TRIE_BATCH_H
#define PERFX_ANALYSIS_TRIE_BATCH_H

#include "analysis/trie.h"

#define TRIE_BATCH_PATHS 32

/* A zeroed one is empty. */
struct trie_batch {
	unsigned int count;
	struct trie_path {
		uint32_t node;
		/* The labels that are still to be followed, as indexes in the batch's. */
		size_t next, end;
	} paths[TRIE_BATCH_PATHS];
	uint32_t *labels;
	size_t nr_labels, room;
};

/* Adds a step to the path that trie_batch_add_path() is to add next. */
static inline void trie_batch_add_label(struct trie_batch *batch, uint32_t label)
{
	if (G_UNLIKELY(batch->nr_labels == batch->room)) {
		batch->room = 2 * batch->room + TRIE_BATCH_PATHS;
		batch->labels = g_renew(uint32_t, batch->labels, batch->room);
	}
	batch->labels[batch->nr_labels++] = label;
}

/* The batch must not be full. */
static inline void trie_batch_add_path(struct trie_batch *batch, uint32_t from)
{
	size_t first = batch->count ? batch->paths[batch->count - 1].end : 0;

	batch->paths[batch->count++] = (struct trie_path){ from, first, batch->nr_labels };
}

/* Moves each path's node to its end, and empties the batch. Returns how many paths it had. */
unsigned int trie_batch_descend(struct trie_batch *batch, struct trie *trie);
void trie_batch_clear(struct trie_batch *batch);

#endif
