#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0
# Other people's recordings. $PERFX_CORPUS is a folder of them, with an expected.tsv whose first
# four columns are the file, its samples, whether stock perf reads it, and its THROTTLE records.

load reading

setup() {
	cd "$PERFX_ROOT" || return
	cd "${PERFX_CORPUS:-../shared/perf-data}" 2>/dev/null ||
		skip "no public recordings: set PERFX_CORPUS to their folder"
	mapfile -t entries < <(tail -n +2 expected.tsv)
	((${#entries[@]}))
}

@test "each public recording gives its samples, to report and to script" {
	local file samples throttles

	for entry in "${entries[@]}"; do
		read -r file samples _ throttles _ <<<"$entry"
		echo "$file"
		[ "$(json '[.samples, ([.events[].samples] | add), .records.THROTTLE // 0]' "$file" \
			--stats --show-overhead)" = "[$samples,$samples,$throttles]" ]
		[ "$("$PERFX" script -q -G -i "$file" | wc -l)" -eq "$samples" ]
	done
}

@test "shares by command and object are those of stock perf" {
	local file theirs compared=0
	local options=(report -f --no-children --no-group --no-branch-stack --sort "comm,dso")

	for entry in "${entries[@]}"; do
		read -r file _ <<<"$entry"
		echo "$file"
		theirs=$(table perf "${options[@]}" --no-itrace -w 8,12,64,128 -i "$file") || continue
		[ -n "$theirs" ] || continue
		diff <(echo "$theirs") <(table "$PERFX" "${options[@]}" -i "$file")
		compared=$((compared + 1))
	done
	((compared > ${#entries[@]} / 2))
}

@test "without overhead records, the bill still has the throttled time and the losses" {
	run -0 "$PERFX" report --show-overhead -i quipper-throttle-3.8.data
	[[ $output == *'throttled sampling 68 times, for '* ]]
	[ "$(json '[.lost_records, .overhead.available]' quipper-lost_samples-4.4.data \
		--show-overhead)" = '[2,false]' ]
}
