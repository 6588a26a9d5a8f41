// SPDX-License-Identifier: GPL-2.0
#include "symbols/symtab.h"

/* The search looks back over this many nested symbols for a function that encloses them. */
#define NESTED_MAX 8

/* Returns how many entries start at or before @address. */
static size_t count_until(const struct symtab *table, uint64_t address)
{
	const struct symtab_entry *low = table->entries;

	if (!table->count)
		return 0;
	/* A branch would often be mispredicted, so fetch both ways and choose without one. */
	for (size_t left = table->count, half; (half = left / 2); left -= half) {
		__builtin_prefetch(low + half / 2);
		__builtin_prefetch(low + half + half / 2);
		low = low[half].start <= address ? low + half : low;
	}
	return low - table->entries + (low->start <= address);
}

const struct symtab_entry *symtab_find(const struct symtab *table, uint64_t address)
{
	size_t count = count_until(table, address);

	for (size_t back = 1; back <= count && back <= NESTED_MAX; back++) {
		const struct symtab_entry *entry = &table->entries[count - back];

		if (address - entry->start < entry->size)
			return entry;
	}
	return NULL;
}

const char *symtab_string(const struct symtab *table, size_t offset)
{
	return offset < table->strings_size ? table->strings + offset : "";
}

int symtab_compare_starts(const void *a, const void *b)
{
	uint64_t first = *(const uint64_t *)a, second = *(const uint64_t *)b;

	return (first > second) - (first < second);
}
