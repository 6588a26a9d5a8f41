# SPDX-License-Identifier: GPL-2.0
# What the tests of the bill share, on the host and in the guest.
# shellcheck shell=bash

load "${BASH_SOURCE[0]%/*}/harness"

KEPT=$BATS_TEST_DIRNAME/../data

# store_calibration [JQ_FILTER]: makes the kept format-1 file this machine's calibration.
store_calibration() {
	local path

	path=$("$PERFX" calibrate --path)
	mkdir -p "${path%/*}"
	jq "${1:-.}" "$KEPT/calibration-1.json" >"$path"
}

# Sets $status and $output. Calibrate must fail, and store nothing, exactly if no sample's figure
# was steady. That can happen wherever the clock is real.
# shellcheck disable=SC2154 # run sets them
calibrate_once() {
	local steady

	PERFX_MAY_EXIT=1 run --separate-stderr "$PERFX" calibrate --format=json
	echo "$output $stderr"
	steady=$(jq '.calibration.whole | any(.timer_sample, .pmu_sample; .noisy == false)' <<<"$output")
	if [[ $steady == true ]]; then
		[[ $status == 0 && -e $("$PERFX" calibrate --path) ]]
	else
		[[ $steady == false && $status == 1 && $stderr == *'too noisy'* && ! -e $PERFX_STATE_DIR ]]
	fi
}
