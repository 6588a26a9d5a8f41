# SPDX-License-Identifier: GPL-2.0
# Prints what in-guest measured, and fails if a target is missed.

def rounded($digits): pow(10; $digits) as $scale | . * $scale | round / $scale;
def shares: add as $sum | map(100 * . / $sum);

def sessions:
	. as $run
	| (.truths | shares) as $true
	| [.pids[] as $pid | [.profilers[] | select(.pid == $pid and .comm == "perf")
		| .time_ns + .estimated_ns] | add // 0]
	| shares as $shown
	| range(2)
	| (100 * ($shown[.] / $true[.] - 1)) as $error
	| {
		met: ($error | fabs <= 10),
		text: ("perf record \($run.flags[.]): watch \($shown[.] | rounded(1))%,"
			+ " truth \($true[.] | rounded(1))%, off by \($error | rounded(1))%"
			+ " (target: 10%)")
	};

[
	(.[] | select(.truths) | sessions),
	(.[].watch_percent | values
		| {met: (. > 0 and . < 0.05), text: "watch --prometheus: \(rounded(4))% of one CPU (target: 0.05%)"})
]
| (.[] | .text + if .met then "" else "  MISSED" end),
	if length == 7 and all(.met) then empty else "a target was missed\n" | halt_error(1) end
