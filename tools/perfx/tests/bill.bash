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
