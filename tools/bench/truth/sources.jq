# SPDX-License-Identifier: GPL-2.0
# Compares what run-scenarios printed with the series, and then with BPF, as a Markdown table's rows.

include "table";
include "targets";

def net_ns: .time_ns + .estimated_ns - .listening_ns;

# BPF leaves a call chain's time in the kind that took the sample, which here is the timer.
def net_kinds:
	.kinds | map_values(select(.count > 0) | net_ns)
	| if .unwind then .timer += .unwind | del(.unwind) else . end;

[range(0; length; 2) as $at | {name: .[$at].name, bill: .[$at + 1].overhead}]
| (map(select(.bill.source == "bpf")) | INDEX(.name)) as $by_bpf
| .[] | select(.bill.source == "series")
| .name as $name
| (.bill.total_ns - .bill.listening_ns) as $total
| .bill | net_kinds | to_entries[] | select(.value > $total / 10)
| ($by_bpf[$name].bill | net_kinds)[.key] as $bpf
| ($bpf / .value - 1) as $difference
| [$name, .key, (.value | ms), ($bpf | ms), ($difference | percent),
   verdict(at_most($name; "\(.key) by both sources"; 100 * ($difference | fabs); 10))]
| row
