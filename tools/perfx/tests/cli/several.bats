#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0
# Several recordings, or a folder of them, as one input.

load reading

setup_file() {
	export SERIES=$BATS_FILE_TMPDIR/series
	mkdir "$SERIES"
	"$PERFX" record -N -e cpu-clock,page-faults -F 1000 -g --switch-output=100ms -o "$SERIES/perf.data" -- \
		sh -c "$WORKLOADS/places user 150; sleep 0.3; $WORKLOADS/subject spin 150" \
		>/dev/null 2>"$SERIES/said"
}

setup() {
	cd "$BATS_TEST_TMPDIR" || return
}

# each JQ_FILTER [OPTION...]: the sum of that figure over the series' files, read one by one.
each() {
	local file

	for file in "$SERIES"/perf.data.*; do
		json "$1" "$file" "${@:2}"
	done | jq -s add
}

fold_by_hand() {
	awk '{ weight = $NF; $NF = ""; sum[$0] += weight } END { for (stack in sum) print stack sum[stack] }' | sort
}

@test "a folder has the samples and the stacks of its files" {
	local file

	set -- "$SERIES"/perf.data.*
	(($# >= 5))
	[ "$(json '[.complete, .recordings, .samples]' "$SERIES")" = "[true,$#,$(each .samples)]" ]
	[ "$(json '[.events[].name]' "$SERIES")" = '["cpu-clock","page-faults"]' ]
	for figure in '.events[1].period' '[.events[0].rows[] | select(.symbol == "main").children.period] | add + 0'; do
		[ "$(json "$figure" "$SERIES")" = "$(each "$figure")" ]
	done
	[ "$(json '[.events[0].rows[] | select(.symbol == "spin")] | length' "$SERIES" -s dso,symbol)" = 1 ]
	for file; do
		"$PERFX" script -q -i "$file"
	done >by_hand
	"$PERFX" script -q "$SERIES" | cmp - by_hand
	# A file's name counts once, however it is given.
	"$PERFX" report -q --folded -i "$1" "$@" "$SERIES" | cmp - <("$PERFX" report -q --folded "$SERIES")
}

@test "a folder's bill is that of its run, through the files in which the workload slept" {
	for figure in recorder_ns denominator_ns elapsed_ns; do
		"$PERFX" bill --format=json "$SERIES" | jq -e \
			".overhead.$figure - $(each ".overhead.$figure + 0" --show-overhead) | fabs < 100"
	done
	"$PERFX" bill --format=json "$SERIES" | jq -e '.overhead | .denominator_ns > 300e6 and
		(.percent - 100 * .total_ns / .denominator_ns | fabs) < 1e-4'
	run -3 "$PERFX" bill --max-overhead 0.001 "$SERIES"
}

@test "--time spans the whole series" {
	local all early late

	all=$(json .samples "$SERIES")
	early=$(json .samples "$SERIES" --time 0%-50%) late=$(json .samples "$SERIES" --time 50%-100%)
	((early > 50 && late > 50 && early + late == all))
	early=$(json .samples "$SERIES" --time +0,+0.25) late=$(json .samples "$SERIES" --time +0.250000001,)
	((early > 20 && late > 50 && early + late == all))
	json '.overhead.elapsed_ns' "$SERIES" --time +0.15,+0.35 --show-overhead | jq -e '. - 200e6 | fabs < 1e6'
	run -1 "$PERFX" report --time +1000,+1001 "$SERIES"
	[[ $output == *'outside the recording'* ]]
}

@test "recordings of other events and machines are summed by their names" {
	local files=("$RECORDINGS"/v1-{file,pipe,zstd,group}.data) file

	for file in "${files[@]}"; do
		json '.events[] | select(.samples > 0) | [.name, .samples]' "$file"
	done | jq -sc 'group_by(.[0]) | map([.[0][0], (map(.[1]) | add)])' >by_hand
	json '[.events[] | select(.samples > 0) | [.name, .samples]] | sort' "${files[@]}" | cmp - by_hand
	cp "$RECORDINGS/v1-pipe.data" copy
	diff <("$PERFX" report -q --folded copy "$RECORDINGS/v1-pipe.data" | sort) \
		<(for _ in 1 2; do "$PERFX" report -q --folded copy; done | fold_by_hand)
}

@test "a bill of CPUs and one of tasks have no common percentage" {
	set -- "$RECORDINGS/v1-zstd.data" "$SERIES"
	"$PERFX" bill --format=json "$@" | jq -e '.overhead | .percent == null and .total_ns > 0 and
		.inconsistencies[0].topic == "scopes_differ"'
	run -1 "$PERFX" bill --max-overhead 1000 "$@"
}

@test "the page and pprof hold every file" {
	"$PERFX" report -q --html page.html --pprof out.pb.gz "$SERIES"
	grep -q " $(json .samples "$SERIES") samples" page.html
	go tool pprof -symbolize=none -top -sample_index=cpu-clock_samples out.pb.gz |
		grep -q "of $(json '.events[0].samples' "$SERIES") total"
}

@test "-g's value is told from a recording, before it or after" {
	"$PERFX" report -q -gnone "$SERIES" >flat
	"$PERFX" report -q -g none "$SERIES" | cmp - flat
	"$PERFX" report -q "$SERIES" -g none | cmp - flat
	"$PERFX" report -q -g "$SERIES" | grep -- '--main'
}

@test "a bad file is named, and the others are still summed" {
	cp -r "$SERIES" mixed
	head -c 60 "$RECORDINGS/v1-file.data" >mixed/a-stump
	head -c 3000 "$RECORDINGS/v1-pipe.data" >mixed/cut
	run -1 --separate-stderr "$PERFX" report --format=json mixed missing
	# shellcheck disable=SC2154 # run sets it
	[[ $stderr == *'mixed/cut is incomplete'*'mixed/a-stump: '*'missing: cannot open'* ]]
	jq -e "(.complete | not) and .samples >= $(each .samples)" <<<"$output"
	mkdir empty
	run -1 "$PERFX" report empty
	[[ $output == *'holds no recording'* ]]
	run -1 "$PERFX" report --header "$SERIES"
	[[ $output == *'--header describes one recording'* ]]
}
