#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0
# Which listeners perfx opens when cgroups nest, or the events differ from one cgroup to the next.
# shellcheck disable=SC2154 # record.bash sets variables

load ../record

CGROUPS=/sys/fs/cgroup
CALLS=syscalls:sys_enter_prctl
# No guest can count this.
UNSUPPORTED=LLC-load-misses

setup_file() {
	mkdir -p "$CGROUPS/outer/inner" "$CGROUPS/other"
}

teardown_file() {
	rmdir "$CGROUPS/outer/inner" "$CGROUPS/outer" "$CGROUPS/other"
}

# in_cgroup CGROUP COMMAND: prints a line of shell that runs the command there.
in_cgroup() {
	echo "echo 0 >$CGROUPS/$1/cgroup.procs && $2"
}

# bill_of FLAG...: the workload makes 100 calls on CPU 0 and 200 on CPU 1, in outer/inner.
bill_of() {
	"$PERFX" stat "$@" --show-overhead --format=json -o stat.json -- \
		sh -c "$(in_cgroup outer/inner "$WORKLOADS/renamer 100 200")"
	jq -r '.overhead | "\(.denominator) \([.cpus[].kinds.tracepoint.count])"' stat.json | tee /dev/stderr
}

@test "cgroups: an event that does not open leaves the listening to a cgroup inside its own" {
	[[ $(bill_of -e "$UNSUPPORTED,$CALLS" -G outer,outer/inner) == "workload_cpu_time [100,200]" ]]
	[[ $(bill_of -e "$CALLS,$UNSUPPORTED" -G outer/inner,) == "workload_cpu_time [100,200]" ]]
	[[ $(bill_of -e "$CALLS,duration_time" -G outer/inner,) == "workload_cpu_time [100,200]" ]]
}

@test "cgroups: an event without a cgroup, or with the root, makes it a bill of CPUs" {
	[[ $(bill_of -e "$CALLS" -G outer/inner,/) == "online_cpu_time [100,200]" ]]
	[[ $(bill_of -e "$CALLS,major-faults" -G outer/inner,) == "online_cpu_time [100,200]" ]]
}

used_us() {
	awk '$1 == "usage_usec" { sum += $2 } END { print sum }' "$CGROUPS"/{outer,other}/cpu.stat
}

# bills_cpu_time FLAG...: a bill without listeners has the CPU time that the cgroups report.
bills_cpu_time() {
	local before

	before=$(used_us)
	"$PERFX" record -q --no-overhead -F 10 "$@" -- sh -c \
		"$(in_cgroup outer/inner "$SUBJECT spin 200") && $(in_cgroup other "$SUBJECT spin 200")"
	report_holds perf.data ".overhead.denominator_ns / $(($(used_us) - before))e3 | . > 0.8 and . < 1.2"
}

@test "cgroups: without listeners, each cgroup's CPU time counts once" {
	bills_cpu_time -e cpu-clock -G outer,outer/inner,other
	bills_cpu_time -e cpu-clock,major-faults -G outer,other
}
