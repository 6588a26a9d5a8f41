#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0
# Times mean little in this guest, so these tests compare counts and ranks.
# shellcheck disable=SC2154 # run and record.bash set variables

load ../record
load ../bill

# bill JQ_FILTER: of perf.data; shown if the test fails.
bill() {
	reported perf.data .overhead | tee bill.json | jq -e "$1" || { jq -c . bill.json && false; }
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

@test "bill: a process that switches often pays more than one that computes" {
	cp "$(command -v truth-workload)" switcher
	mkdir /sys/fs/cgroup/switching
	# In turn: beside the switcher, the other would be switched hundreds of times too.
	# shellcheck disable=SC2016 # for the inner shell
	"$PERFX" record -a -e cpu-clock -F 250 --switch-events -- taskset -c 0 sh -c \
		'"$0" spin 400; echo 0 >/sys/fs/cgroup/switching/cgroup.procs
		./switcher ping-pong 2000 0' "$SUBJECT"
	rmdir /sys/fs/cgroup/switching
	bill '.payers | .method == "shared_by_samples" and .cgroups[0].name == "/switching" and
		(.commands | INDEX(.name) | .switcher.percent > 3 * .subject.percent)'
	"$PERFX" report --show-overhead | grep 'shared out by samples'
}

@test "bill: time and CPU narrow it, and the pieces add up" {
	local cut whole before after

	"$PERFX" record -a -e cpu-clock -F 500 --overhead-interval 20 -- "$SUBJECT" spin 200
	cut=$("$PERFX" script -F time | sed -n '60s/[ :]//gp')
	timer_count() {
		"$PERFX" report --show-overhead --format=json "$@" | jq .overhead.kinds.timer.count
	}
	whole=$(timer_count) before=$(timer_count --time ",$cut") after=$(timer_count --time "$cut,")
	echo "$whole = $before + $after"
	((before > 30 && before < 90 && (before + after - whole) ** 2 <= 1))
	(($(timer_count --cpu 0) + $(timer_count --cpu 1) == whole))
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
	pages=$(jq .trust.mmap_pages_needed bill.json)
	((pages <= 128))
	burst "$pages"
	bill '.trust.lost_records == 0'
}

# tools/tests/counted-guest.bats checks the figures, in a guest where they repeat.
@test "calibrate prices each kind that this machine has" {
	run -0 --separate-stderr "$PERFX" calibrate --format=json
	jq -e '.calibration | .whole.timer_sample.ns > 0 and (.unseen |
		all(.timer, .sideband, .sched, .inherit, .deferred, .control, .swevent, .tracepoint,
		    .kprobe, .uprobe, .breakpoint; . != null))' <<<"$output"
}
