#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0
# What only a machine of our own can show: modules, and hidden kernel addresses.

load ../harness

setup() {
	cd "$BATS_TEST_TMPDIR" || return
	export XDG_CACHE_HOME=$BATS_SUITE_TMPDIR/cache
}

clean_up() {
	echo 0 >/proc/sys/kernel/kptr_restrict
}

@test "a module that is loaded and gone during the recording has its symbols in the file" {
	# The module burns CPU while it loads, and then refuses to stay.
	perfx record -e cpu-clock -F 200 -m 1 -g -- \
		sh -c 'insmod /lib/modules/test_lockup.ko time_secs=2; true'
	run -0 perfx report --children -g none --sort dso,sym
	grep -E '\[test_lockup\] +\[k\] test_lockup' <<<"$output"
}

@test "hidden kernel addresses are explained, and the cache does not give them away" {
	perfx record -e cpu-clock -F 200 -- "$WORKLOADS/places" kernel 100
	run -0 perfx report --sort sym
	grep -E '\[k\] [a-z_]' <<<"$output"
	echo 2 >/proc/sys/kernel/kptr_restrict
	run -0 perfx record -e cpu-clock -F 200 -- "$WORKLOADS/places" kernel 100
	[[ $output == *kernel.kptr_restrict* ]]
	run -0 perfx report --sort sym
	run -1 grep -E '\[k\] [a-z_]' <<<"$output"
}

@test "a tracepoint's function pointers are named, with and without call chains" {
	for flag in --no-buffering -g; do
		perfx record "$flag" -e timer:hrtimer_start -- sleep 0.01
		run -0 perfx script -F trace
		[[ $output == *function=hrtimer_wakeup* ]]
	done
}

@test "a leaf's caller is in its stack once, whether or not the leaf has a frame record" {
	for program in shapes leaf-shapes; do
		perfx record -N -e cpu-clock:u -F 200 -g -- "$WORKLOADS/$program" leaf 300
		run -0 --separate-stderr perfx report --folded
		[[ $output == *";main;work;leaf "* && $output != *";main;leaf "* ]]
		[[ $output != *";work;work;leaf "* ]]
	done
}
