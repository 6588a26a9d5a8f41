#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0
# shellcheck disable=SC2016,SC2154 # the guest expands; bats sets $stderr

bats_require_minimum_version 1.5.0

vm() {
	"$BATS_TEST_DIRNAME/../vm" --config "${VM_TEST_CONFIG:-default}" --timeout 120 "$@"
}

# Builds say what they are doing on stderr, which the tests want clean.
setup_file() {
	vm -- /bin/true
}

@test "arguments, output, status and files pass unchanged, and stragglers are no obstacle" {
	mkdir "$BATS_TEST_TMPDIR/a b,c'd"
	cd "$BATS_TEST_TMPDIR/a b,c'd"
	head -c 300000 /dev/urandom >input
	status=0
	vm --smp 3 -- sh -c 'sleep 999 & cat input; printf "[%s]" "$@" "$PWD" $(id -u) $(nproc) \
		>/dev/stderr; cp input copy; exit 42' sh "it's" '' $'$x\n*' >out 2>err || status=$?
	[ "$status" = 42 ]
	cmp input out
	cmp input copy
	[ "$(cat err)" = "[it's][]["$'$x\n*'"][$(pwd -P)][0][3]" ]
}

@test "a kernel warning fails a command that succeeded" {
	run -125 --separate-stderr vm -- sh -c 'echo "<4>WARNING: CPU: 0 PID: 1 at test" >/dev/kmsg'
	[[ $stderr == *"WARNING: CPU: 0 PID: 1 at test"*"trouble above: "*"WARNING: CPU: 0 PID: 1 at test" ]]
}

@test "a guest that stops early has failed, though QEMU exits 0" {
	run -125 vm -- reboot -f
	[[ $output == *"stopped before the command had ended"* ]]
}

@test "a time-out is a failure" {
	run -124 vm --timeout 1 -- sleep 999
	[[ $output == *"timed out after 1 s"* ]]
}

@test "bad usage is refused before anything is built" {
	run -2 vm --smp 0 -- true
	run -2 vm --arch mips -- true
	run -2 vm --icount --kvm -- true
	run -2 vm
}
