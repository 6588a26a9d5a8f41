# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# Runs checks side by side. A lane runs one check at a time, and then takes the next from the queue.

QUEUE=()

# queue RUNNER NAME ARGUMENT...: adds a call of run_check, run_suite or the like to the queue.
queue() {
	QUEUE+=("${*@Q}")
}

# Holds a check's output back until its end, so that two checks' lines are never mixed.
run_in_lane() {
	local log unfinished

	# The shell would have a background job ignore Ctrl-C.
	trap - INT QUIT
	log=$(mktemp -p "$RESULTS")
	flock "$RESULTS/output.lock" echo "-- started: $2"
	# This verdict stands if the lane is killed.
	unfinished=$(new_verdicts_file)
	printf 'failed\t%s: did not finish\n' "$2" >"$unfinished"
	! "$@" >"$log" 2>&1 || rm "$unfinished"
	flock "$RESULTS/output.lock" cat "$log"
}

# run_queue LANES: starts the checks in order, and returns when all have ended.
run_queue() {
	local call

	for call in "${QUEUE[@]}"; do
		if (($1 == 1 || ${#QUEUE[@]} == 1)); then
			eval "$call"
			continue
		fi
		while (($(jobs -rp | wc -l) >= $1)); do
			wait -n || true
		done
		eval "run_in_lane $call" &
	done
	wait
	QUEUE=()
}
