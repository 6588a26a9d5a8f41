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

# timed NAME COMMAND...: prints the name, the command's output, and then how long it took.
timed() {
	local TIMEFORMAT="== $1: took %0R s (CPU: %0U s user, %0S s system)"

	echo "== $1"
	{ time "${@:2}" </dev/null; } 2>&1
}

# run_suite NAME skipped|failed COMMAND...: the second argument is what a skip counts as.
run_suite() {
	local log=$RESULTS/${1//\//-}.tap status=0

	timed "$1" "${@:3}" | tee "$log" || status=$?
	awk -v suite="$1" -v skips="$2" -v status="$status" "$JUDGE_TAP" "$log" >"$log.verdicts"
}

# run_check NAME COMMAND...: a command whose exit status is one test.
run_check() {
	local verdict=passed

	timed "$@" || verdict=failed
	printf '%s\t%s\n' "$verdict" "$1" >"$RESULTS/${1//\//-}.verdicts"
}

# note_not_run NAME REASON: a check that could not be run has neither passed nor failed.
note_not_run() {
	printf 'not run\t%s (%s)\n' "$1" "$2" >"$RESULTS/${1//\//-}.verdicts"
}

# Names what did not pass, ends with the totals, and fails unless something passed and nothing failed.
sum_up() {
	cat "$RESULTS"/*.verdicts | awk -F '\t' '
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
