#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0
# How perfx's listeners get on with the machine's other listeners and tasks.
# shellcheck disable=SC2154 # record.bash sets variables

load ../../../libperfx/tests/client
load ../record

LISTENERS=$WORKLOADS/listeners
FULL="allows 32 overhead listeners"
SCOPE_ONLY=0x2484

@test "listeners: perfx needs one place on a CPU, however many events it has" {
	"$LISTENERS" 31 1 "$PERFX" stat -a -e cs,faults,migrations --show-overhead --format=json \
		-o stat.json -- true
	jq -e '.overhead | .available and (.cpus | length) > 1' stat.json
}

@test "listeners: if any CPU is full, a run goes on without the kernel's figures, and says why" {
	run -0 "$LISTENERS" 32 0 "$PERFX" stat -a -e cs --show-overhead -- true
	[[ $output == *"$FULL"* ]]
	run -0 "$LISTENERS" 32 1 "$PERFX" record -a -e cpu-clock -F 100 -- "$SUBJECT" spin 100
	[[ $output == *"$FULL"* ]]
	report_holds perf.data '.samples > 0 and (.overhead | .available == false and .measured_ns == null)'
}

@test "listeners: if a CPU is full, watch says so and fails" {
	run -1 "$LISTENERS" 32 1 "$PERFX" watch --duration 0.1
	[[ $output == *"$FULL"* ]]
}

@test "listeners: if its thread is full, libperfx still counts, and says why it has no overhead" {
	run -0 "$LISTENERS" 32 task "$CLIENT" page-faults 500
	between 500 count0 900
	[[ $(value measured) == nan && $(value note) == *"$FULL"* ]]
}

@test "listeners: a run that opens no event does not blame the kernel" {
	run -0 "$PERFX" stat -e duration_time --show-overhead -- true
	[[ $output == *"no event was opened"* ]]
}

# scope_only_calls COMMAND...: prints how many listeners the command limits to their scopes.
scope_only_calls() {
	perf stat -x, -o calls -e syscalls:sys_enter_ioctl --filter "cmd == $SCOPE_ONLY" -- "$@" >&2
	sed -n 's/,.*sys_enter_ioctl.*//p' calls | tee /dev/stderr
}

@test "listeners: those of tasks spare the other tasks, and watch's do not" {
	[[ $(scope_only_calls "$PERFX" stat -e cs,faults --show-overhead -- true) == 1 ]]
	[[ $(scope_only_calls "$PERFX" record -q -e cpu-clock,faults -- true) == "$(nproc)" ]]
	[[ $(scope_only_calls "$CLIENT" page-faults 1) == 1 ]]
	[[ $(scope_only_calls "$PERFX" watch --duration 0.01) == 0 ]]
}
