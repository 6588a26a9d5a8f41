/* SPDX-License-Identifier: GPL-2.0 */
/* Parsers for the values of record's options. Each names what its @value points to. */
#ifndef PERFX_CLI_RECORD_VALUES_H
#define PERFX_CLI_RECORD_VALUES_H

#include "cli/options.h"

/* struct sampling */
option_parser option_frequency, option_period, option_frame_pointers, option_call_graph,
	option_clock, option_any_branch, option_branch_filter;
/* unsigned int */
option_parser option_ring_pages;
/* int */
option_parser option_compression;
/* struct rotation */
option_parser option_rotation;
/* uint64_t, in nanoseconds */
option_parser option_overhead_interval;
/* double, in percent */
option_parser option_budget;

#endif
