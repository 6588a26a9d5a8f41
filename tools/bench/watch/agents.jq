# SPDX-License-Identifier: GPL-2.0
# Turns what time-agents printed into the rows of a Markdown table.

include "table";
include "targets";

def cost_of(rows): [.profilers[] | select(rows) | .total_ns] | add // 0;

.pid as $pid
| cost_of(.comm == "perfx") as $observer
# The loop would have had the watch's time too, and the agent its share of that.
| (cost_of(.pid == $pid) / (.duration_ns - $observer)) as $shown
| (1 - .bare / .slowed) as $truth
| ($shown / $truth - 1) as $error
| [.name, ($truth | percent), ($shown | percent), ($error | percent),
   ($observer / .duration_ns | percent),
   verdict(at_most(.name; "agent"; 100 * ($error | fabs); 15))]
| row
