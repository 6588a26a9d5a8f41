# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash disable=SC2154 # run-scenarios sets the variables
# The part of run-scenarios in which stock perf profiles the loop, and perfx watch looks on.

# replug_cpu TASK...: takes the busy CPU away and back, which unbinds the tasks, and binds them again.
replug_cpu() {
	local task

	echo 0 >"/sys/devices/system/cpu/cpu$cpu/online"
	echo 1 >"/sys/devices/system/cpu/cpu$cpu/online"
	for task in $$ $BASHPID "$@"; do
		taskset -apc "$cpu" "$task" >/dev/null
	done
}

# time_under_stock_perf TURNS [FILE]: with a file, perfx watch runs meanwhile and writes it. Perf's
# process sleeps all that while, since watch shows only the kernel's work.
# shellcheck disable=SC2016 # for the inner shell
time_under_stock_perf() {
	local flags=("${perfx[@]:1}") profiler shell watcher=() ns

	[[ ${flags[0]} != record ]] || flags+=(-q -B -N --no-bpf-event --overwrite)
	settle
	perf "${flags[@]}" -o perf.data -- sh -c 'echo $$ >ready; read -r _ <release
		ns=$(truth-workload "$@"); echo "$ns" >ready; read -r _ <release' \
		sh "${loop[0]}" "$1" "${loop[2]}" >&2 &
	profiler=$!
	read -r shell <ready
	if [[ ${2:-} ]]; then
		perfx watch --duration 1000 --format=json >"$2" &
		watcher=($!)
	fi
	# Watch takes a second to load its BPF programs.
	sleep "$([[ $GUEST_CONFIG == debian ]] && echo 3 || echo 0.1)"
	[[ $tags != *hotplug* ]] || replug_cpu "$shell" "${watcher[@]}"
	echo >release
	read -r ns <ready
	if [[ ${2:-} ]]; then
		kill "${watcher[0]}"
		wait "${watcher[0]}"
	fi
	echo >release
	wait "$profiler"
	echo "${ns:?}"
}

# Watch also sees the steps around the loop. Its second bill, for a loop of no turns, has only those.
time_watched_and_not() {
	local bare unwatched watched

	settle
	bare=$(truth-workload "${loop[@]}")
	unwatched=$(time_under_stock_perf "${loop[1]}")
	watched=$(time_under_stock_perf "${loop[1]}" with-loop.json)
	time_under_stock_perf 0 without-loop.json >/dev/null
	printf '{"name": "%s", "tags": "%s", "bare_ns": %d, "unwatched_ns": %d, "profiled_ns": %d}\n' \
		"$name" "$tags" "${bare:?}" "$unwatched" "$watched"
	cat with-loop.json without-loop.json
}
