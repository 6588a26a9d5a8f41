# SPDX-License-Identifier: GPL-2.0
# Judges the output of bill-property: each run's description, followed by its reports, one for each
# file. It gives an error that lists what is wrong, or true.

def must($what; $found; $wanted):
	select($found != $wanted) | "\($what): \($found), and not \($wanted)";

def operations_on($cpu):
	[.reports[].overhead.cpus[] | select(.cpu == $cpu) | .kinds.tracepoint.count] | add // 0;

def counted_by_perf:
	.tracepoint as $name | [.reports[].events[] | select(.name | startswith($name)) | .count // .samples] | add;

def nanoseconds:
	split(" ") | (.[0] | tonumber) * {ns: 1, us: 1e3, ms: 1e6, s: 1e9}[.[1]];

# record prints the run's total with three digits. For CPUs that total is no plain sum, since the
# part of the recorder's time that was stalled is estimated for each span.
def total_faults:
	select(.command == "record" and (.on_cpus | not))
	| (.reports | map(.overhead.total_ns) | add) as $sum
	| select($sum / (.total | nanoseconds) - 1 | fabs > 0.006)
	| "the files cost \($sum) ns, and the run \(.total)";

def share_faults($on_cpus):
	.elapsed_ns as $elapsed | .cpus[]
	| select(.measured_ns > $elapsed or
		if $on_cpus then .percent > 100 or .busy_percent > 100
		else .kinds.tracepoint.count > 0 and .denominator_ns <= 0 end)
	| "a share is over 100%: \(del(.kinds))";

def faults:
	. as $run
	| must("files"; .reports | length; .files),
	must("operations by CPU"; [operations_on(.cpus[])]; .calls),
	must("operations in all"; .reports | map(.overhead.kinds.tracepoint.count) | add; .calls | add),
	# A call in a nested cgroup is one operation, but the event of each enclosing cgroup counts it.
	(select(.may_overlap | not) | must("hits of the event"; counted_by_perf; .calls | add)),
	total_faults,
	(.reports[]
		| must("complete"; [.complete, .overhead.available]; [true, true]),
		(.overhead
			| must("inconsistencies"; .inconsistencies; []),
			(select($run.on_cpus) | must("CPUs"; [.cpus[].cpu]; $run.cpus)),
			share_faults($run.on_cpus)));

reduce .[] as $item ([]; if $item.run then . + [$item + {reports: []}] else .[-1].reports += [$item] end)
| [must("runs"; length; $runs), (.[] | "\(.run): \(faults)")]
| length == 0 or error(join("\n"))
