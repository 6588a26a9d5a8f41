#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0
# shellcheck disable=SC2016 # the inner shell expands them
# Checks that run side by side, and how scripts/test deals its files out to them.

bats_require_minimum_version 1.5.0
load tree

setup() {
	isolate
}

# in_lanes COUNT SCRIPT: runs the checks that SCRIPT queues, and adds them up.
in_lanes() {
	RESULTS=$(mktemp -dp .) timeout 60 bash -c '
		for library in common tap lanes; do source "$0/lib/$library.sh"; done
		eval "$2"; run_queue "$1"; sum_up' "$SCRIPTS" "$@"
}

@test "two checks run at once, and their lines are not mixed" {
	mkfifo ping pong
	run -0 in_lanes 2 '
		queue run_check a sh -c "echo a1; echo >ping; read x <pong; echo a2 >&2"
		queue run_check b sh -c "read x <ping; echo b1; echo >pong; echo b2"'
	[[ $output == *$'== a\na1\na2\n== a: took'* && $output == *$'== b\nb1\nb2\n== b: took'* ]]
	[ "${lines[-1]}" = "2 passed, 0 failed" ]
}

@test "no more checks run at once than there are lanes, and each runs once" {
	for lanes in 1 3; do
		run -0 in_lanes "$lanes" 'for i in {1..7}; do
			queue run_check "same name" sh -c "echo 1 >>steps; sleep 0.2; echo -1 >>steps"
		done'
		[ "${lines[-1]}" = "7 passed, 0 failed" ]
		awk -v lanes="$lanes" '(running += $1) > lanes { exit 1 }' steps
		rm steps
	done
}

@test "a check that fails or is killed with its lane has failed, and the rest still run" {
	run -1 in_lanes 2 '
		kill_lane() { kill -KILL "$BASHPID"; }
		queue run_check failing false
		queue kill_lane killed
		queue run_check passing true'
	[[ $output == *"FAILED: failing"* && $output == *"FAILED: killed: did not finish"* ]]
	[ "${lines[-1]}" = "1 passed, 2 failed" ]
}

@test "a check gets its arguments unchanged, and does not ignore Ctrl-C" {
	run -0 in_lanes 2 '
		queue run_check words printf "[%s]" "a  b" "" "\$x;*"
		queue run_check signals grep -E "^SigIgn:.*[0189]$" /proc/self/status'
	[[ $output == *'[a  b][][$x;*]'* ]]
}

# A project of five guest files and one host file. Its guest passes one test for each file given.
make_project() {
	copy_scripts '1.1 old'
	mkdir -p bin project/tools/perfx/tests/{guest,cli}
	for file in guest/{a,b,c,d,e} cli/f; do
		printf '@%s "in %s" { true; }\n' test "$file" >"project/tools/perfx/tests/$file.bats"
	done
	printf '#!/bin/sh\nexit $MAKE_STATUS\n' >bin/make
	cat >"$SCRIPTS/vm" <<-'END'
		#!/bin/bash
		printf '%s\n' "$@" | awk '/bats$/ && /guest\/.\./ { print "ok", ++n, $0 } END { print "1.." n }'
	END
	chmod +x bin/make
	export PATH=$PWD/bin:$PATH MAKE_STATUS=0
}

@test "every guest file runs once, in no more guests than lanes" {
	make_project
	for lanes in 1 2 5 8; do
		JOBS=$lanes run -0 "$SCRIPTS/test" guest
		[ "$(grep -o '^ok.*' <<<"$output" | sed 's|.*/||' | sort | xargs)" = "$(echo {a..e}.bats)" ]
		[ "$(grep -c took <<<"$output")" = $((lanes < 5 ? lanes : 5)) ]
	done
}

@test "a filter leaves out the files that it finds nothing in, and must find something" {
	make_project
	run -0 "$SCRIPTS/test" --filter 'guest/c' guest cli
	[ "${lines[-1]}" = "1 passed, 0 failed" ]
	run -1 "$SCRIPTS/test" --filter nothing guest cli
	[[ $output == *"no test matches" ]]
}

@test "after a failed build no stale program is tested" {
	make_project
	MAKE_STATUS=2 run -1 "$SCRIPTS/test" cli
	[ "${lines[-1]}" = "0 passed, 1 failed" ]
}
