#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0
# shellcheck disable=SC2154 # record.bash sets variables

load ../record

CPU1=/sys/devices/system/cpu/cpu1/online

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

@test "a CPU that comes online during a recording brings none of its earlier time to the bill" {
	local longest_us

	echo 0 >"$CPU1"
	# shellcheck disable=SC2016 # for the inner shell
	"$PERFX" record -a -e cpu-clock -F 10 -- bash -c '
		sleep 0.7
		echo "${EPOCHREALTIME/./}" >began
		echo 1 >"$0"
		until grep -q "CPU 1 came online" said; do sleep 0.02; done
		taskset -c 1 "$1" spin 300' "$CPU1" "$SUBJECT" 2>said
	longest_us=$((${EPOCHREALTIME/./} - $(<began)))
	report_holds perf.data ".overhead.cpus[1] | .denominator_ns < ${longest_us}e3, .busy_ns > 250e6"
}
