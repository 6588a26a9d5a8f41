# SPDX-License-Identifier: GPL-2.0
# Turns the scenarios' results into the rows of a Markdown table.

include "table";
include "targets";

# A slowdown's denominator is the CPU time that the tasks in scope take without profiling.
def denominator_error:
	(if .tags | contains("half") then 0.5 else 1 end) as $share
	| (.bill.denominator_ns // 0) / ($share * .bare_ns) - 1;

# The loop's time also holds what the BPF probes cost the task that is outside the scope.
.bill.by_bpf as $bpf
| .bill.total_ns += (if .tags | contains("half") then .bill.outside_scope_ns // 0 else 0 end)
| (.bill.total_ns / .truth_ns - 1) as $error
| (.bill.measured_ns / .truth_ns) as $seen
| [.name, (.truth_ns / .bare_ns | percent), (.truth_ns | ms), (.bill.total_ns | ms),
   ($error | percent), ($seen | percent), (if .bill.of_tasks then denominator_error | percent else "" end),
   verdict(require(.truth_ns >= 20e6; "truth under 20 ms"),
	require(.bill.lower_bound == false; "not calibrated"),
	require($seen <= 1; "measured over the truth"),
	at_most(.name; if $bpf then "total by BPF" else "total" end; 100 * ($error | fabs);
		if $bpf then 10 else 3 end),
	(select(($bpf | not) and (.tags | contains("direct"))) | at_most(.name; "unmeasured"; 100 * (1 - $seen); 15)),
	(select(.bill.of_tasks) | at_most(.name; if $bpf then "denominator by BPF" else "denominator" end;
		100 * (denominator_error | fabs); 20)))]
| row
