#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0
# What depends on times. They repeat only in the instruction-counted guest, so this boots one.

load ../perfx/tests/harness

setup_file() {
	cd "$BATS_FILE_TMPDIR" || return
	cat >in-guest <<'END'
set -e
shared=$PWD
mkdir /tmp/out
cd /tmp/out

perfx calibrate --format=json >calibrated.json 2>calibrated.said || { cat calibrated.said; exit 1; }
perfx calibrate --show --format=json >stored.json

# Even a dummy event costs a little around exec and exit, so the identical runs wait, and then
# time their own loop.
compare() { perfx compare --runs 6 -e dummy --format=json "$@"; }
compare -- "$WORKLOADS/injected" 10000000 5 >injected.json
compare --metric -- sh -c "sleep 0.2; exec $WORKLOADS/injected 5000000 0" >identical.json

# The two take turns on one CPU: beside the switcher, the other would be switched often too.
cp "$(command -v truth-workload)" /tmp/switcher
cp /tmp/switcher /tmp/computer
mkdir /sys/fs/cgroup/switching
perfx record -q -a -e cpu-clock -F 1000 --switch-events -o /tmp/perf.data -- sh -c '
	/tmp/computer spin 100000 0
	echo 0 >/sys/fs/cgroup/switching/cgroup.procs
	/tmp/switcher ping-pong 2000 0' >/dev/null
perfx report -i /tmp/perf.data --show-overhead --format=json >payers.json
perfx report -i /tmp/perf.data --show-overhead >payers.txt
cp ./* "$shared"
END
	"$PERFX_ROOT/scripts/vm" --icount --smp 1 -- sh in-guest 3>&-
}

setup() {
	cd "$BATS_FILE_TMPDIR" || return
}

# holds FILE JQ_PATH CONDITION
holds() {
	jq -c "$2" "$1"
	jq -e "$2 | $3" "$1"
}

@test "calibrate gives every figure, finds none too noisy, and stores them" {
	holds calibrated.json .calibration '[.unseen[], .whole[]] |
		length >= 25 and all(.noisy == false and .ns >= 0 and .spread_ns >= 0)'
	holds calibrated.json .calibration.whole '.timer_sample, .pmu_sample |
		.ns > 1000 and .ns < 5000 and .spread_ns < 0.02 * .ns'
	cmp calibrated.json stored.json
	run -1 grep noisy calibrated.said
}

@test "compare finds 5% injected into the run time, and no difference between identical runs" {
	holds injected.json .difference '.verdict == "higher" and (.percent - 5 | fabs) < 0.5'
	holds identical.json .difference '.verdict == "no difference"'
}

@test "a process that switches often pays more than one that computes" {
	holds payers.json .overhead.payers '.method == "shared_by_samples" and
		.cgroups[0].name == "/switching" and (.commands | INDEX(.name) |
		.computer.percent > 0 and .switcher.percent > 3 * .computer.percent)'
	grep 'shared among its tasks by their samples' payers.txt
}
