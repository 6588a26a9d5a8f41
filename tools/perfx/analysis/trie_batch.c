// SPDX-License-Identifier: GPL-2.0
#include "analysis/trie_batch.h"

static const uint32_t *next_slot(const struct trie_batch *batch, const struct trie *trie,
				 const struct trie_path *path)
{
	return &trie->slots[trie_first_slot(trie, path->node, batch->labels[path->next])];
}

unsigned int trie_batch_descend(struct trie_batch *batch, struct trie *trie)
{
	struct trie_path *going[TRIE_BATCH_PATHS];
	unsigned int count = batch->count, nr_going = count;

	for (unsigned int i = 0; i < count; i++)
		going[i] = &batch->paths[i];
	while (nr_going) {
		unsigned int before = nr_going;

		nr_going = 0;
		for (unsigned int i = 0; i < before; i++) {
			going[nr_going] = going[i];
			nr_going += going[i]->next < going[i]->end;
		}
		for (unsigned int i = 0; i < nr_going; i++)
			__builtin_prefetch(next_slot(batch, trie, going[i]));
		for (unsigned int i = 0; i < nr_going; i++)
			__builtin_prefetch(&trie->nodes[*next_slot(batch, trie, going[i])]);
		for (unsigned int i = 0; i < nr_going; i++)
			going[i]->node =
				trie_child(trie, going[i]->node, batch->labels[going[i]->next++]);
	}
	batch->count = 0;
	batch->nr_labels = 0;
	return count;
}

void trie_batch_clear(struct trie_batch *batch)
{
	g_free(batch->labels);
}
