#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0
# shellcheck disable=SC2153,SC2154 # record.bash sets variables

load ../record
load ../bill

@test "budget: a run that ends over it says so, however short" {
	store_calibration
	run -0 "$PERFX" record -e cpu-clock --budget 0.001 -- true
	[[ $output =~ "the run cost about "[0-9.,]+"% or more, over the budget of 0.001%" ]]
}

@test "budget: a run that keeps it says nothing of it" {
	store_calibration
	run -0 "$PERFX" record -e cpu-clock -F 100 --budget 90 -- "$SUBJECT" spin 100
	[[ $output == *samples* && $output != *"the budget"* ]]
}

@test "budget: a run whose cost is unknown does not seem to have kept it" {
	store_calibration
	sleep 60 3>&- &
	subject=$!
	eventually grep -q '^[0-9]* (sleep) S' "/proc/$subject/stat"
	run -0 "$PERFX" record -e cpu-clock --budget 1 -p "$subject" --duration 0.01
	[[ $output == *"--budget could not be checked"* ]]
}
