#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0
# perfx and the patched tools/perf ($TREE_PERF) read each other's files alike. Runs in a guest.

load ../harness

# shellcheck disable=SC2016
BUSY=(sh -c 'for i in 1 2 3 4 5; do /bin/true; dd if=/dev/zero of=/dev/null count=5000 status=none; done')

setup() {
	cd "$BATS_TEST_TMPDIR" || return
}

# Both print "kind count time max" for each kind that ran.
perf_bill() {
	"$TREE_PERF" report -i "$1" --show-overhead --no-children -g none |
		awk 'NF == 5 && $1 == "#" && $3 $4 $5 ~ /^[0-9]+$/ { print $2, $3, $4, $5 }' | sort
}

perfx_bill() {
	perfx report -i "$1" --show-overhead --format=json | jq -r '.overhead.kinds | to_entries[] |
		select(.value.count > 0) | "\(.key) \(.value | "\(.count) \(.time_ns) \(.max_ns)")"' | sort
}

# require_agreement FILE [COLUMNS]
require_agreement() {
	local samples

	samples=$("$TREE_PERF" script -i "$1" -G -F tid | wc -l)
	((samples > 0))
	[ "$(perfx report -i "$1" --format=json | jq .samples)" = "$samples" ]
	perf_bill "$1" >by-perf
	perfx_bill "$1" >by-perfx
	diff <(cut -d ' ' -f "${2:-1-4}" by-perf) <(cut -d ' ' -f "${2:-1-4}" by-perfx)
	grep '^timer ' by-perf
}

@test "a command recorded by perf" {
	"$TREE_PERF" record --overhead -N -e cpu-clock -F 500 -g -- "${BUSY[@]}"
	require_agreement perf.data
	grep '^sideband ' by-perf
	grep '^inherit ' by-perf
}

@test "all CPUs recorded by perf" {
	"$TREE_PERF" record --overhead -N -a -e cpu-clock -F 500 -- "${BUSY[@]}"
	require_agreement perf.data
}

@test "one thread recorded by perf, whose listener has no CPU" {
	"$TREE_PERF" record --overhead -N --per-thread -e cpu-clock -F 500 -- \
		dd if=/dev/zero of=/dev/null count=30000
	require_agreement perf.data
}

@test "a command recorded by perfx" {
	perfx record -e cpu-clock -F 500 -g -- "${BUSY[@]}"
	require_agreement perf.data
	grep '^unwind ' by-perf
}

@test "all CPUs recorded by perfx into rotated files" {
	run -124 perfx record -a -e cpu-clock -F 500 --switch-output=1s -- \
		timeout 2.5 sh -c 'while :; do :; done'
	files=(perf.data.[0-9]*)
	((${#files[@]} >= 2))
	require_agreement "${files[0]}"
	# perf's maximum is the whole run's. perfx leaves out one that an earlier file has.
	require_agreement "${files[1]}" 1-3
	awk 'NR == FNR { max[$1] = $4; next } $4 != "null" && $4 > max[$1] { exit 1 }' by-perf by-perfx
}

@test "perf names and dumps the record" {
	"$TREE_PERF" record --overhead -N -e cpu-clock -F 500 -- "${BUSY[@]}"
	"$TREE_PERF" report -D >dump
	grep 'PERF_RECORD_OVERHEAD id: [0-9]* cpu: ' dump
	grep '^\.\.\. timer: count [1-9]' dump
}

@test "without --overhead, perf says that the cost is unknown" {
	"$TREE_PERF" record -N -e cpu-clock -F 500 -- "${BUSY[@]}"
	run -0 "$TREE_PERF" report --show-overhead
	[[ $output == *"overhead is unknown"* ]]
	[ "$(perfx report --show-overhead --format=json | jq .overhead.measured_ns)" = null ]
}
