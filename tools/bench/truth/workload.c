// SPDX-License-Identifier: GPL-2.0
/*
 * usage: truth-workload [LOOP COUNT DEPTH]
 *
 * Prints the nanoseconds that the loop took. Without arguments it only exits,
 * for the loop that runs it over and over.
 */
#include "loops.h"

#include <err.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

int main(int argc, char **argv)
{
	if (argc == 1)
		return 0;
	if (argc != 4)
		errx(2, "usage: truth-workload LOOP COUNT DEPTH");
	printf("%" PRIu64 "\n",
	       loop_time(loop_find(argv[1]), strtol(argv[2], NULL, 10), strtol(argv[3], NULL, 10)));
	return 0;
}
