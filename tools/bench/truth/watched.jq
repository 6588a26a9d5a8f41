# SPDX-License-Identifier: GPL-2.0
# Turns the results of the scenarios that watch another profiler into the rows of a Markdown table.

include "table";
include "targets";

select(.unwatched_ns)
| (.bill.other_profiler_ns / .unwatched_ns - 1) as $error
| [.name, (.unwatched_ns, .bill.other_profiler_ns | ms), ($error | percent),
   verdict(require(.unwatched_ns >= 5e6; "truth under 5 ms"),
	at_most(.name; if .bill.by_bpf then "other profiler by BPF" else "other profiler" end;
		100 * ($error | fabs); 10))]
| row
