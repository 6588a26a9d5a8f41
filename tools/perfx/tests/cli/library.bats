#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0

load ../../../libperfx/tests/client

@test "libperfx counts the last span of the calling thread alone" {
	client page-faults:u,task-clock 500
	[ "$(value name0)" = page-faults:u ]
	between 500 count0 900
	[ "$(value percent0)" = 100 ]
	[ "$(value count1)" -gt 0 ]
}

@test "libperfx gives NAN for what it does not know" {
	client page-faults:u 1
	[ "$(value early_count)" = nan ]
	[ "$(value early_measured)" = nan ]
	[ "$(value name1)" = none ]
	[ "$(value count1)" = nan ]
	[ "$(value nonsense_ns)" = nan ]
}

@test "libperfx notes an event that the machine lacks, and counts the others" {
	client software/config=999/,page-faults:u 500
	[ "$(value count0)" = nan ]
	[[ $(value note) == *'software/config=999/ is not counted'* ]]
	between 500 count1 900
}

@test "libperfx either measures the overhead or says why not" {
	client page-faults:u 1
	[[ $(value measured) -gt 0 || ($(value measured) == nan && $(value note) == *kernel*) ]]
}

@test "libperfx refuses misuse, and keeps each thread's error apart" {
	client page-faults:u 1
	[ "$(value flags)" = EINVAL ]
	[ "$(value early_stop)" = EINVAL ]
	[ "$(value second_start)" = EINVAL ]
	[ "$(value stop)" = ok ]
	[ "$(value error)" = 'the set is already started' ]
}

@test "libperfx names an event that it cannot take" {
	run -1 "$CLIENT" page-fualts
	[[ $(value error) == *page-fualts* ]]
	run -1 "$CLIENT" duration_time
	[ "$(value open)" = EINVAL ]
	[[ $(value error) == *'one thread'* ]]
}

# bats test_tags=runs-no-perfx
@test "libperfx exports what its header declares, all of it versioned, and nothing else" {
	declared=$(grep -oP '^[a-z].*?\Kperfx_\w+(?=\()' "$PERFX_ROOT/include/perfx.h" | sort)
	run -0 nm -D --defined-only --format=just-symbols "$PERFX_BUILD/libperfx.so"
	[ "$(sed -n 's/@@PERFX_[0-9.]*$//p' <<<"$output" | sort)" = "$declared" ]
	[ "$(grep -cv 'PERFX_[0-9.]*$' <<<"$output")" -eq 0 ]
}
