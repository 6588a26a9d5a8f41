#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0
# Times mean little in this guest, so these tests compare counts.
# shellcheck disable=SC2154 # run and record.bash set variables

load ../record
load ../bill

# bill JQ_FILTER: of perf.data; shown if the test fails.
bill() {
	report_holds perf.data ".overhead | $1"
}

@test "bill: it is a lower bound until calibrated, and only then passes the gate" {
	"$PERFX" record -e cpu-clock -F 500 -- "$SUBJECT" spin 100
	bill '.available and .lower_bound and .estimated_ns == null and .kinds.timer.count > 10 and
		.total_ns == .measured_ns + .recorder_ns'
	run -1 "$PERFX" report --max-overhead 1000%
	[[ $output == *"perfx calibrate"* ]]
	run -3 "$PERFX" report --max-overhead 0.001%

	store_calibration '.unseen.timer.ns = 1000'
	"$PERFX" record -e cpu-clock -F 500 -- "$SUBJECT" spin 100
	bill '(.lower_bound | not) and .kinds.timer.estimated_ns > 10000 and
		.kinds.timer.estimated_ns <= .kinds.timer.count * 1000 and
		.total_ns == .measured_ns + .estimated_ns + .recorder_ns'
	"$PERFX" report --max-overhead 1000%
}

@test "bill: another profiler's work is not perfx's" {
	"$PERFX" record -a -e cpu-clock -F 100 -- "$PERFX" stat -e page-faults -- "$SUBJECT" spin 50
	bill '.kinds.swevent.foreign_ns == .kinds.swevent.time_ns and .kinds.swevent.count > 20 and
		.kinds.timer.foreign_ns == 0 and .foreign_ns >= .kinds.swevent.time_ns and
		(.own_ns + .foreign_ns - .total_ns | fabs) < 5'
}

@test "bill: time and CPU narrow it, and the pieces add up" {
	local cut whole before after first second

	"$PERFX" record -a -e cpu-clock -F 500 --overhead-interval 20 -- "$SUBJECT" spin 200
	cut=$("$PERFX" script -F time | sed -n '60s/[ :]//gp')
	report() { "$PERFX" report --show-overhead --format=json "$@"; }
	{
		report
		report --time ",$cut"
		report --time "$cut,"
		report --cpu 0
		report --cpu 1
	} | jq -rs 'map(.overhead.kinds.timer.count) | @tsv' >counts
	read -r whole before after first second <counts
	echo "$whole = $before + $after"
	((before > 30 && before < 90 && (before + after - whole) ** 2 <= 1))
	((first + second == whole))
}

# bats test_tags=pmu
@test "bill: multiplexing is billed, and its price in coverage is told" {
	"$PERFX" stat -e "$(printf 'cycles,%.0s' {1..11})cycles" --show-overhead --format=json \
		-o stat.json -- "$SUBJECT" spin 200
	jq -e '.overhead | .kinds.mux.count > 5 and (.trust.multiplexed | length) == 12 and
		all(.trust.multiplexed[]; .running_percent > 20 and .running_percent < 90)' stat.json
}

@test "bill: the -m that it names holds what was lost" {
	local pages

	burst() {
		# shellcheck disable=SC2016 # for the inner shell
		"$PERFX" record -e page-faults -c 1 -m "$1" -- taskset -c 0 sh -c \
			'kill -STOP $PPID; truth-workload faults 3000 0; kill -CONT $PPID'
	}
	burst 2
	bill '.trust | .lost_records > 2000 and any(.losses[]; .cpu == 0 and .first_at_ns > 0)'
	pages=$(jq .overhead.trust.mmap_pages_needed report.json)
	((pages <= 128))
	burst "$pages"
	bill '.trust.lost_records == 0'
}

# tools/tests/counted-guest.bats checks the figures, in a guest where they repeat.
@test "calibrate prices each kind that this machine has" {
	calibrate_once
	jq -e '.calibration | .whole.timer_sample.ns > 0 and (.unseen |
		all(.timer, .sideband, .sched, .inherit, .deferred, .control, .swevent, .tracepoint,
		    .kprobe, .uprobe, .breakpoint; . != null))' <<<"$output"
}
