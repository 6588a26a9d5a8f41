#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0
# Run times repeat only in the instruction-counted guest, so this boots one. Even a dummy
# event costs a little around exec and exit, so the identical runs wait, then time their own loop.

load ../perfx/tests/harness

@test "compare finds 5% injected into the run time, and no difference between identical runs" {
	# shellcheck disable=SC2016
	"$BATS_TEST_DIRNAME/../../scripts/vm" --icount --smp 1 -- sh -c 'cd /tmp
		compare="perfx compare --runs 6 -e dummy --format=json"
		$compare -- "$WORKLOADS/injected" 10000000 5
		$compare --metric -- sh -c "sleep 0.2; exec $WORKLOADS/injected 5000000 0"' >"$BATS_TEST_TMPDIR/results"
	run jq -es 'map(.difference) | debug
		| .[0].verdict == "higher" and (.[0].percent - 5 | fabs) < 0.5
		and .[1].verdict == "no difference"' "$BATS_TEST_TMPDIR/results"
	echo "$output"
	[ "$status" = 0 ]
}
