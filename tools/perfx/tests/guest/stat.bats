#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0
# shellcheck disable=SC2154 # run and record.bash set variables

load ../record
load ../stat

PARANOID=/proc/sys/kernel/perf_event_paranoid
CPU1=/sys/devices/system/cpu/cpu1/online

cycles() {
	printf "cycles$2,%.0s" $(seq "$1") | sed 's/,$//'
}

setup_file() {
	cp $PARANOID "$BATS_FILE_TMPDIR/paranoid"
}

clean_up() {
	cat "$BATS_FILE_TMPDIR/paranoid" >$PARANOID
	echo 1 >$CPU1
	end_started
}

as_nobody() {
	setpriv --reuid 65534 --regid 65534 --clear-groups "$PERFX" "$@"
}

# bats test_tags=pmu
@test "stat: multiplexed counts are scaled, and rotation is billed" {
	counts --show-overhead -e "cycles:D,$(cycles 12)" -- "$SUBJECT" spin 300
	# shellcheck disable=SC2016
	holds '.events[0].running_percent == 100 and .overhead.kinds.mux.count > 0
		and (.events[0].count as $truth | all(.events[1:][];
		.scaled and .raw_count < 0.8 * $truth and (.count / $truth - 1 | fabs) < 0.15))'
}

# bats test_tags=pmu
@test "stat: counters that another program holds are not counted, and the cause is given" {
	perf stat -a -e "$(cycles 7 :D)" -o /dev/null -- sh -ec "
		'$PERFX' stat -e cycles,cycles:D,cs --format=json -o counts true
		'$PERFX' stat -e cycles -o text true
		'$PERFX' check >checked"
	holds 'all(.events[:2][]; .count == null and (.reason | contains("another program")))
		and .events[2].status == "counted"'
	grep -q '<not counted> *cycles' text
	grep -q 'another program holds' checked
}

# bats test_tags=pmu
@test "stat: a group that is too large is explained, or with W broken up" {
	counts -e "{$(cycles 8)}" true
	holds '.events[0].status == "counted" and (.events[7].reason | contains("does not fit"))'
	counts -e "{$(cycles 9)}:W" -- "$SUBJECT" spin 100
	holds 'all(.events[]; .status == "counted")'
}

@test "stat: the bill has each fault, each inheritance, and with -r every run" {
	counts --show-overhead -r 2 -e faults -- sh -c 'env true; :'
	holds '.overhead.available and .overhead.kinds.inherit.count > 0
		and .overhead.kinds.swevent.count == .events[0].count * 2'
}

@test "stat: -D leaves the start out of the counts and the bill alike" {
	counts --show-overhead -D 1s -e faults -- sh -c 'sleep 1.5; :'
	holds '.overhead.kinds.swevent.count == .events[0].count'
}

@test "stat: -A, --per-socket and -C split and choose CPUs" {
	local online

	online=$(nproc)
	counts -a -A -e cpu-clock --duration 0.05
	holds "(.events | length) == $online and all(.events[]; .count >= 5e7)"
	counts -a --per-socket -e cs true
	holds "([.events[].nr_cpus] | add) == $online"
	counts -C 0 -A -e cs true
	holds '[.events[].cpu] == [0]'
}

@test "stat: -G names the cgroup of the events before it, or of each in turn" {
	counts -e cs,faults -G / true
	holds '[.events[].cgroup] == ["/", "/"]'
	counts -e cs,faults -G / -e cpu-clock true
	holds '[.events[].cgroup] == ["/", "/", null]'
	counts -e cs,faults,cpu-clock -G ,/ true
	holds '[.events[].cgroup] == [null, "/", null]'
}

@test "stat: -x and -j have stock perf's fields for CPUs, cores and sockets" {
	has_stock_fields -a -A
	has_stock_fields -a --per-core
	has_stock_fields -a --per-socket
	has_stock_keys -a --per-core
}

@test "stat: -G counts in each cgroup, and work in a nested one is billed once" {
	local outer=/sys/fs/cgroup/stat-outer

	mkdir -p $outer/inner /sys/fs/cgroup/stat-idle
	counts --show-overhead -e faults,faults,faults -G stat-outer,$outer/inner,stat-idle -- \
		sh -c "echo 0 >$outer/inner/cgroup.procs; env true; :"
	rmdir $outer/inner $outer /sys/fs/cgroup/stat-idle
	holds '.events[0].count > 0 and .events[0].count == .events[1].count
		and .events[2].count == null and .overhead.kinds.swevent.count == .events[0].count'
}

@test "stat: a CPU that comes back is counted again" {
	counts -a -A -e sched:sched_process_exec --filter 'filename ~ "*true"' -- \
		sh -c "echo 0 >$CPU1; echo 1 >$CPU1; sleep 1; taskset -c 1 env true"
	holds '[.events[].count] == [0, 1] and any(.notes[]; contains("CPU 1 is online"))'
}

@test "stat: a task is followed onto a CPU that was offline at the start" {
	echo 0 >$CPU1
	refuses 125 'is offline' stat -C 1 touch ran
	"$PERFX" record -q -e sched:sched_process_exec --filter 'filename ~ "*true"' -- \
		sh -c "echo 1 >$CPU1; taskset -c 1 env true"
	[ "$(reported perf.data .samples)" = 1 ]
}

@test "stat: what perf_event_paranoid forbids is left out or refused, by name" {
	echo 2 >$PARANOID
	as_nobody stat --format=json --show-overhead -e faults true 2>counts
	holds '.events[0].name == "faults:u" and .events[0].count > 0
		and (.notes[0] | contains("perf_event_paranoid")) and .overhead.available == false'
	run -125 as_nobody stat -e faults:k true
	[[ $output == *'perf_event_paranoid=1'* ]]
	run -125 as_nobody stat -a true
	[[ $output == *'perf_event_paranoid=0'* ]]
	run -125 as_nobody stat -p 1 true
	[[ $output == *'another user'* ]]
	run -0 as_nobody check
	[[ $output == *'your own tasks, user space only'* ]]
}

# bats test_tags=pmu
@test "stat: a breakpoint opens, and too many are explained" {
	counts -e mem:0x1000/8:w true
	holds '.events[0].count == 0'
	refuses 125 'breakpoint registers' stat -e "$(printf 'mem:0x%d000:w,' {1..17})cs" touch ran
}

# bats test_tags=pmu
@test "check and list find the series, the PMU and its NMIs" {
	"$PERFX" check --format=json >counts
	holds '.checks | all(.series, .pmu, .nmi, .permissions, .symbols; .status == "ok")'
	run -0 "$PERFX" list hw pmu
	[[ $output == *'cycles OR cpu-cycles'*/cpu_cycles/* && $output != *branch-misses* ]]
}
