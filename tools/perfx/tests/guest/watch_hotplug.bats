#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0

load ../harness

CPU1=/sys/devices/system/cpu/cpu1/online

setup() {
	cd "$BATS_TEST_TMPDIR" || return
	export PERFX_STATE_DIR=$PWD
}

clean_up() {
	echo 1 >"$CPU1"
	[[ -z ${watcher:-} ]] || stop_watching
}

# No interval ends during a test, so watch must notice each change by itself.
start_watching() {
	"$PERFX_BINARY" watch --prometheus perfx.prom --interval 3600 3>&- &
	watcher=$!
	eventually test -e perfx.prom
}

stop_watching() {
	local pid=$watcher

	watcher=
	kill "$pid"
	wait "$pid"
}

has_listeners() {
	# shellcheck disable=SC2010 # the guest's find cannot match a link's target
	[[ $(ls -l "/proc/$watcher/fd" | grep -c perf_event) == "$1" ]]
}

@test "watch measures a CPU as soon as it is back, and closes the listener of one that goes" {
	local cpus

	cpus=$(nproc)
	start_watching
	for _ in 1 2; do
		echo 0 >"$CPU1"
		eventually has_listeners $((cpus - 1))
		echo 1 >"$CPU1"
		eventually has_listeners "$cpus"
		perf stat -o /dev/null -e syscalls:sys_enter_prctl -- "$WORKLOADS/renamer" 0 100
	done
	stop_watching
	grep tracepoint perfx.prom
	[[ $(awk '/^perfx_overhead_operations_total.*"tracepoint"/ { sum += $2 } END { print sum }' \
		perfx.prom) == 200 ]]
}
