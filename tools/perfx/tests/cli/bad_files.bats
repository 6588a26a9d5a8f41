#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0
# Files that are unfinished, damaged, too large or something else.

load reading

setup() {
	cd "$BATS_TEST_TMPDIR" || return
	whole=$RECORDINGS/v1-file.data
	data_end=$(($(u64 "$whole" 40) + $(u64 "$whole" 48)))
}

# The sanitizers need terabytes of address space.
capped() (
	[ -n "$PERFX_SANITIZED" ] || ulimit -v 200000
	"$PERFX" "$@"
)

# repeat FILE DOUBLINGS
repeat() {
	for ((i = 0; i < $2; i++)); do
		cat "$1" "$1" >doubled && mv doubled "$1"
	done
}

@test "a file of another kind is named" {
	local file message

	: >empty
	gzip <"$whole" >packed
	"$PERFX" script -q -i "$whole" >listing
	{ printf 2ELIFREP; tail -c +9 "$whole"; } >swapped
	head -c 999 /dev/zero >zeros
	while IFS='|' read -r file message; do
		for command in report script evlist; do
			run -1 "$PERFX" "$command" -i "$file"
			[[ $output == "perfx: $file: "*"$message"* ]]
		done
	done <<-END
		empty|is empty
		packed|gzip
		listing|but text
		swapped|byte-swapped, recorded on a big-endian machine
		zeros|unknown kind
		$PERFX_BINARY|ELF
		/proc/self/ns|the directory holds no recording
		missing|No such file
	END
}

@test "a file cut short gives its samples, its names and its bill so far, with a warning" {
	head -c $((data_end - 100)) "$whole" >cut.data
	run -0 --separate-stderr "$PERFX" report --show-overhead --format=json -i cut.data
	# shellcheck disable=SC2154 # set by run
	[[ $stderr == *'warning: cut.data is incomplete: it is cut short after offset 0x'* ]]
	jq -e '.complete == false and .events[0].name == "cycles" and .overhead.measured_ns > 0' <<<"$output"
	[ "$(jq .samples <<<"$output")" = "$(json .samples "$whole")" ]

	head -c -10 "$whole" >cut.data
	[ "$(json '[.complete, .samples]' cut.data)" = "[false,$(json .samples "$whole")]" ]
}

@test "the file of a stock perf is read while it is written, and after perf is killed" {
	local recorder

	perf record -q -N --no-bpf-event -e cpu-clock -F 4000 -g -m 4 -o perf.data -- \
		"$WORKLOADS/places" user 30000 >pid 3>&- &
	recorder=$!
	# Until perf has written its header, perfx rightly refuses the file.
	has_grown() { [ "$(PERFX_MAY_EXIT=1 json '.samples > 200' perf.data 2>/dev/null)" = true ]; }
	eventually has_grown
	run -0 "$PERFX" report -i perf.data
	kill -9 "$recorder" "$(<pid)"
	wait "$recorder" || true
	[[ $output == *'[.] spin'*'killed, or is still running'* ]]
	[ "$(json '[.complete, .events[0].rows[0].symbol]' perf.data --no-children)" = '[false,"spin"]' ]
}

@test "damage gives the offset and the cause, exit 1, and all that came before it" {
	# The end mark is the last record.
	local offset=$((data_end - 80))

	cp "$whole" bad.data
	head -c 8 /dev/zero | overwrite bad.data "$offset"
	run -1 --separate-stderr "$PERFX" report --format=json -i bad.data
	[[ $stderr == *"bad.data: damaged record at offset $(printf %#x "$offset"): a record's size cannot be 0"* ]]
	[ "$(jq -c '[.complete, .samples]' <<<"$output")" = "[false,$(json .samples "$whole")]" ]
}

@test "no size in a header or a feature table is trusted" {
	local offset

	for offset in 8 16 24 32 40 48 $data_end $((data_end + 8)) $(u64 "$whole" $((data_end + 16))); do
		for bytes in '\377\377\377\377\377\377\377\377' '\377\377\377\177\0\0\0\0'; do
			cp "$whole" bad.data
			printf %b "$bytes" | overwrite bad.data "$offset"
			PERFX_MAY_EXIT=1 run capped report -i bad.data
			[[ $status == [01] && $output == *'offset 0x'* ]]
		done
	done
}

@test "a tracepoint format that would crash libtraceevent is named as damage" {
	local offset

	cp "$RECORDINGS/v1-trace.data" bad.data
	# A division by zero, in place of an argument of the same length.
	offset=$(grep -abo 'REC->old_pid' bad.data | tail -1 | cut -d: -f1)
	printf 'REC->pid / 0' | overwrite bad.data "$offset"
	run -1 "$PERFX" script -i bad.data
	[[ $output == *'[no format for this tracepoint]'*'damaged tracepoint format at offset 0x'* ]]
}

@test "a compressed record that unpacks without end is refused at the limit" {
	# A zstd frame of 4,296 pairs of blocks: the header of a 65,528-byte record, and a run of zeros.
	printf '\100\0\0\170\0\0\0\0\0\370\377\202\377\7\0' >blocks
	repeat blocks 12
	cat blocks <(head -c $((15 * 200)) blocks) >frame
	{
		printf 'PERFILE2\20\0\0\0\0\0\0\0\121\0\0\0\0\0\306\373\50\265\57\375\0\70'
		cat frame
	} >bomb.data
	run -1 capped report -i bomb.data
	[[ $output == *'at offset 0x10: it unpacks to more than the limit of 4096 times its size, or 256 MiB'* ]]
}

@test "memory stays flat without rounds" {
	local zeros

	zeros=$(printf '\\0%.0s' {1..16})
	# One event, of IP and TIME with sample_id_all; then 4 Mi samples, 300 MB if all were held.
	printf %b 'PERFILE2\20\0\0\0\0\0\0\0' '\100\0\0\0\0\0\110\0\1\0\0\0\100\0\0\0' "$zeros" \
		'\5\0\0\0\0\0\0\0' '\0\0\0\0\0\0\0\0' '\0\0\4\0\0\0\0\0' "$zeros" >head.part
	printf '\11\0\0\0\2\0\30\0\1\0\0\0\0\0\0\0\1\0\0\0\0\0\0\0' >samples
	repeat samples 19
	[ "$(cat head.part samples{,,,,,,,} | capped report -q --format=json -i - | jq .samples)" = $((8 << 19)) ]
}
