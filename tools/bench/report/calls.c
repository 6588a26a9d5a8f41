// SPDX-License-Identifier: GPL-2.0
/* A program with frame pointers and thousands of call paths, a few of them hot. */
#include <stdint.h>
#include <stdlib.h>

#define LEAF(name)                                                     \
	__attribute__((noinline)) static uint64_t name(uint64_t state) \
	{                                                              \
		for (int i = 0; i < 200 + __LINE__; i++)               \
			state = next(state);                           \
		return state;                                          \
	}

/* Calls @often three times in four. */
#define CALLER(name, often, seldom)                                                \
	__attribute__((noinline)) static uint64_t name(uint64_t state)             \
	{                                                                          \
		state = next(state);                                               \
		return (state >> 62 ? often(state) : seldom(state)) + __COUNTER__; \
	}

#define LAYER(layer, below)                     \
	CALLER(layer##_a, below##_a, below##_b) \
	CALLER(layer##_b, below##_c, below##_a) \
	CALLER(layer##_c, below##_b, below##_c)

static inline uint64_t next(uint64_t state)
{
	return state * UINT64_C(6364136223846793005) + 1;
}

LEAF(leaf_a)
LEAF(leaf_b)
LEAF(leaf_c)
LAYER(l1, leaf)
LAYER(l2, l1)
LAYER(l3, l2)
LAYER(l4, l3)
LAYER(l5, l4)
LAYER(l6, l5)
LAYER(l7, l6)
LAYER(l8, l7)
LAYER(l9, l8)
LAYER(l10, l9)
LAYER(l11, l10)
LAYER(l12, l11)

int main(int argc, char **argv)
{
	uint64_t state = argc > 1 ? strtoull(argv[1], NULL, 10) : 1;

	for (int i = 0; i < 300000; i++)
		state = l12_a(l12_b(l12_c(state)));
	return !state;
}
