# SPDX-License-Identifier: GPL-2.0
# Turns what time-agents printed into the rows of a Markdown table.

include "table";
include "targets";

def cost_of(rows): [.profilers[] | select(rows) | .total_ns] | add // 0;

def observer_ns: cost_of(.comm == "perfx");

def observer: observer_ns / .duration_ns;

def agent_cells:
	.pid as $pid
	# The loop would have had the watch's time too, and the agent its share of that.
	| (cost_of(.pid == $pid) / (.duration_ns - observer_ns)) as $shown
	| (1 - .bare / .slowed) as $truth
	| ($shown / $truth - 1) as $error
	| [.name, ($truth | percent), ($shown | percent), ($error | percent), (observer | percent),
	   verdict(at_most(.name; "agent"; 100 * ($error | fabs); 15))];

def observer_cells:
	[.name, "", "", "", (observer | percent), verdict(at_most(.name; "observer"; 100 * observer; 1))];

if .pid then agent_cells else observer_cells end | row
