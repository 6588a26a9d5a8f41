// SPDX-License-Identifier: GPL-2.0
#include "analysis/trie.h"

#define FIRST_SLOT_BITS 10

static void resize(struct trie *trie, unsigned int slot_bits)
{
	if (slot_bits > 32)
		g_error("more than 2^31 distinct call paths");
	g_free(trie->slots);
	trie->slot_bits = slot_bits;
	trie->slots = g_new0(uint32_t, (size_t)1 << slot_bits);
	trie->nodes = g_renew(struct trie_node, trie->nodes, (size_t)1 << (slot_bits - 1));
	for (uint32_t node = 1; node < trie->count; node++)
		*trie_slot(trie, trie->nodes[node].parent, trie->nodes[node].label) = node;
}

void trie_init(struct trie *trie)
{
	*trie = (struct trie){ .count = 1 };
	resize(trie, FIRST_SLOT_BITS);
	trie->nodes[0] = (struct trie_node){ 0 };
}

void trie_clear(struct trie *trie)
{
	g_free(trie->nodes);
	g_free(trie->links);
	g_free(trie->slots);
}

uint32_t trie_add(struct trie *trie, uint32_t *slot, uint32_t parent, uint32_t label)
{
	uint32_t node = trie->count++;

	trie->nodes[node] = (struct trie_node){ .parent = parent, .label = label };
	*slot = node;
	if (trie->count == (size_t)1 << (trie->slot_bits - 1))
		resize(trie, trie->slot_bits + 1);
	return node;
}

void trie_finish(struct trie *trie)
{
	g_clear_pointer(&trie->slots, g_free);
	trie->links = g_new0(struct trie_links, trie->count);
	for (uint32_t node = trie->count - 1; node; node--) {
		struct trie_links *own = &trie->links[node];
		struct trie_links *parent = &trie->links[trie->nodes[node].parent];

		weight_add(&own->total, trie->nodes[node].self);
		weight_add(&parent->total, own->total);
		own->next_sibling = parent->first_child;
		parent->first_child = node;
	}
}
