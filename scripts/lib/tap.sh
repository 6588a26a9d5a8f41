# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# Runs suites that print TAP and adds up their results, in the folder $RESULTS.

# A skipped test has not passed. A suite that stops short, fails without naming a test or runs
# nothing counts as one more failure.
# shellcheck disable=SC2016
JUDGE_TAP='
	/^1\.\.[0-9]+/ { planned += substr($1, 4) }
	/^(not )?ok( |$)/ {
		ran++
		test = $0; sub(/^(not )?ok *[0-9]* *-? */, "", test)
		if (/^not/) verdict = "failed"
		else if (toupper($0) !~ /# *SKIP/) verdict = "passed"
		else verdict = skips
		failed += verdict == "failed"
		print verdict "\t" suite ": " test
	}
	END {
		if (!ran) print "failed\t" suite ": no test ran (exit status " status ")"
		else if (ran != planned) print "failed\t" suite ": ran " ran " of " planned " tests"
		else if (status && !failed) print "failed\t" suite ": exit status " status
	}'

new_verdicts_file() {
	mktemp -p "$RESULTS" --suffix=.verdicts
}

# add_verdict passed|failed|"not run" NAME
add_verdict() {
	printf '%s\t%s\n' "$1" "$2" >"$(new_verdicts_file)"
}

# timed NAME COMMAND...: prints the name, the command's output, and then how long it took.
timed() {
	local TIMEFORMAT='%0R %0U %0S' times status=0 real user system

	echo "== $1"
	times=$(mktemp -p "$RESULTS")
	{ time "${@:2}" </dev/null 2>&1; } 2>"$times" || status=$?
	read -r real user system < <(tail -n 1 "$times")
	echo "== $1: took $real s, and $((user + system)) s of CPU time"
	printf '%6d s %6d s  %s\n' "$real" $((user + system)) "$1" >>"$RESULTS/durations.$$"
	return "$status"
}

# run_suite NAME skipped|failed COMMAND...: the second argument is what a skip counts as.
run_suite() {
	local log status=0

	log=$(mktemp -p "$RESULTS")
	timed "$1" "${@:3}" | tee "$log" || status=$?
	awk -v suite="$1" -v skips="$2" -v status="$status" "$JUDGE_TAP" "$log" >"$(new_verdicts_file)"
}

# run_check NAME COMMAND...: a command whose exit status is one test.
run_check() {
	local verdict=passed

	timed "$@" || verdict=failed
	add_verdict "$verdict" "$1"
}

# run_nested NAME COMMAND...: a command that runs scripts/test, which adds its own verdicts.
run_nested() {
	PERFX_RESULTS=$RESULTS timed "$@" || add_verdict failed "$1"
}

# Lists this script's own checks, longest first. Those of a nested script are within them.
list_durations() {
	printf '%8s %8s\n' clock CPU
	sort -rn "$RESULTS/durations.$$"
}

# Names what did not pass, ends with the totals, and fails unless something passed and nothing failed.
sum_up() {
	sort "$RESULTS"/*.verdicts | awk -F '\t' '
		{ count[$1]++ }
		$1 == "skipped" || $1 == "not run" { print $1 ": " $2 }
		$1 == "failed" { failures = failures "FAILED: " $2 "\n" }
		END {
			if (count["skipped"]) print count["skipped"] " skipped, and not counted below"
			if (count["not run"]) print count["not run"] " not run, and not counted below"
			printf "%s%d passed, %d failed\n", failures, count["passed"], count["failed"]
			exit count["failed"] || !count["passed"]
		}'
}
