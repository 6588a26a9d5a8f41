// SPDX-License-Identifier: GPL-2.0
#include "counters/ring.h"

#include <string.h>

void ring_init(struct ring *ring, struct perf_event_mmap_page *control, const void *data,
	       uint64_t size)
{
	*ring = (struct ring){ .control = control, .data = data, .size = size };
	ring->next = ring->end = ring->straight_end = control->data_tail;
}

static void find_straight_end(struct ring *ring)
{
	uint64_t before_wrap = ring->size - (ring->next & (ring->size - 1));

	ring->straight_end =
		ring->end - ring->next < before_wrap ? ring->end : ring->next + before_wrap;
}

uint64_t ring_begin(struct ring *ring)
{
	/*
	 * This pairs with the smp_wmb() before the kernel's store to data_head in
	 * perf_output_put_handle(): the records are visible before the head that covers them.
	 */
	ring->end = __atomic_load_n(&ring->control->data_head, __ATOMIC_ACQUIRE);
	find_straight_end(ring);
	return ring->end - ring->next;
}

const struct perf_event_header *ring_turn(struct ring *ring, void *scratch)
{
	uint64_t offset = ring->next & (ring->size - 1);
	uint64_t before_wrap = ring->size - offset;
	uint64_t left = ring->end - ring->next;
	/* Records are aligned to the size of their header, so a header never wraps. */
	const struct perf_event_header *record = (const void *)(ring->data + offset);

	if (!left)
		return NULL;
	if (!record->size || record->size % sizeof(*record) || record->size > left ||
	    left > ring->size) {
		ring->next = ring->straight_end = ring->end;
		return NULL;
	}
	ring->next += record->size;
	find_straight_end(ring);
	if (record->size <= before_wrap)
		return record;

	memcpy(scratch, record, before_wrap);
	memcpy((char *)scratch + before_wrap, ring->data, record->size - before_wrap);
	return scratch;
}

uint64_t ring_copy_backward(struct ring *ring, void *copy, uint64_t *written)
{
	/* The head counts down from 0, and is at the newest record. See ring_begin() on order. */
	uint64_t head = __atomic_load_n(&ring->control->data_head, __ATOMIC_ACQUIRE);
	uint64_t kept = 0, largest = 0;

	*written = ring->next - head;
	ring->next = head;
	while (kept < *written) {
		uint64_t offset = (head + kept) & (ring->size - 1);
		uint64_t size = ((const struct perf_event_header *)(ring->data + offset))->size;
		uint64_t before_wrap = size < ring->size - offset ? size : ring->size - offset;
		char *to;

		/* A write that began before the pause may still be replacing the oldest record. */
		largest = size > largest ? size : largest;
		if (!size || size % sizeof(uint64_t) || kept + size + largest > ring->size)
			break;
		kept += size;
		to = (char *)copy + ring->size - kept;
		memcpy(to, ring->data + offset, before_wrap);
		memcpy(to + before_wrap, ring->data, size - before_wrap);
	}
	return kept;
}

void ring_release(struct ring *ring)
{
	/*
	 * This pairs with the kernel's load of data_tail in __perf_output_begin(): our reads are
	 * done before the kernel sees that it may overwrite the records.
	 */
	__atomic_store_n(&ring->control->data_tail, ring->next, __ATOMIC_RELEASE);
}
