/* SPDX-License-Identifier: GPL-2.0 */
/* Fixed amounts of work. Under an instruction counter each takes the same time every run. */
#ifndef TRUTH_LOOPS_H
#define TRUTH_LOOPS_H

#include <stdint.h>

struct loop {
	const char *name;
	void (*run)(long count);
	/* If set, this comes first, and is not timed. */
	void (*prepare)(void);
};

/* Exits if there is none of that name. */
const struct loop *loop_find(const char *name);

/* Runs @count turns, @depth calls deep, and returns the nanoseconds that they took. */
uint64_t loop_time(const struct loop *loop, long count, long depth);

#endif
