#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0
# shellcheck disable=SC2154,SC2030,SC2031 # run and record.bash set variables

load ../record

# agrees_on OPTION...
agrees_on() {
	"$PERFX" record "$@" -- "$SUBJECT" spin 30
	stock_agrees perf.data
}

@test "record ends with one line of samples and cost, and the file has those samples" {
	run -0 --separate-stderr "$PERFX" record -- "$SUBJECT" spin 50
	[[ ${stderr_lines[-1]} == "perfx: $(reported perf.data .samples) samples, "*cost* ]]
	[ "$(reported perf.data .complete)" = true ]
	profile_names perf.data subject_spin
	stock_agrees perf.data
	grep -q subject_spin stock.report
	perf buildid-list -i perf.data | grep "$SUBJECT"
}

@test "stock perf reads call chains, stack copies and compression" {
	agrees_on -g
	agrees_on --call-graph dwarf,4K
	perf evlist -v | grep 'sample_stack_user: 4096'
	agrees_on --call-graph dwarf -z
	(($(stat -c %s perf.data) < $(reported perf.data .samples) * 8192 / 4))
}

@test "stock perf reads groups, tracepoints and side-band records" {
	agrees_on -e '{cpu-clock,page-faults}'
	grep -q 'anon group' stock.report
	agrees_on -e 'sched:sched_process_exec,sched:sched_process_exit/name=end/'
	perf script | grep "filename=$SUBJECT"
	agrees_on -d -s -T -P -k raw --sample-cpu --switch-events --namespaces --all-cgroups \
		--buildid-mmap -f -B -N --no-bpf-event
}

@test "-o - keeps the command's output out of the stream" {
	"$PERFX" record -z -e cpu-clock,sched:sched_process_exec -o - -- "$SUBJECT" spin 30 \
		2>said | cat >piped
	stock_agrees piped
	[ "$(reported piped .complete)" = true ]
	grep -qx '[0-9]*' said
	[ ! -e perf.data ]
}

@test "--filter keeps only matching hits" {
	"$PERFX" record -e syscalls:sys_enter_write --filter 'count == 7' -- \
		sh -c 'printf 1234567; printf 123; printf 7654321'
	[ "$(reported perf.data .samples)" = 2 ]
}

@test "-c samples every Nth hit of a tracepoint" {
	"$PERFX" record -e syscalls:sys_enter_write -c 10 -- \
		taskset -c 0 dd if=/dev/zero of=/dev/null bs=1 count=200 status=none
	[ "$(reported perf.data .samples)" = 20 ]
}

@test "-i leaves children out" {
	"$PERFX" record -i -- sh -c "$SUBJECT spin 50; true"
	[ "$(reported perf.data .complete)" = true ]
	"$PERFX" report >profile
	run -1 grep subject_spin profile
}

@test "-p and -t know the tasks and mappings that were there before" {
	start_subject spin 60000
	for target in "-p$subject" "-t$subject"; do
		"$PERFX" record "$target" --duration 0.3
		stock_agrees perf.data
		grep -q 'subject  *subject  *\[\.\] subject_spin' stock.report
	done
	is_running "$subject"
}

@test "-p ends with its process" {
	start_subject spin 60000
	start_recorder -p "$subject"
	eventually has_samples perf.data
	kill "$subject"
	await_recorder
}

@test "-D leaves the start out, and still knows the mappings made in it" {
	"$PERFX" record -D 1000 --duration 0.4 -e cpu-clock,sched:sched_process_exec -- \
		sh -c "$SUBJECT spin 60000; true"
	profile_names perf.data subject_spin
	perf script -F event >events
	run -1 grep sched_process_exec events
}

@test "--duration ends the command, and that is a success" {
	run -0 "$PERFX" record -q --duration 300ms -- "$SUBJECT" spin 60000
	[[ $output =~ ^[0-9]+$ ]]
	eventually has_ended "$output"
}

@test "the command's status is passed on" {
	run -7 "$PERFX" record -- sh -c 'exit 7'
	run -137 "$PERFX" record -- sh -c 'kill -KILL $$'
	run -126 "$PERFX" record -- /dev/null
	run -127 "$PERFX" record -- no-such-command
}

@test "-q prints nothing" {
	run -0 "$PERFX" record -q -- true
	[ -z "$output" ]
	[ "$(reported perf.data .complete)" = true ]
}

@test "each file of a series stands alone, and their samples and bills add up" {
	start_recorder --switch-output=100ms -g -- sh -c "$SUBJECT spin 450; true"
	await_recorder
	files=(perf.data.2*)
	((${#files[@]} >= 4))
	[ ! -e perf.data ]
	later=$(stat -c '%s %n' "${files[@]:2}" | sort -n | tail -n 1 | cut -d ' ' -f 2)
	stock_agrees "$later"
	grep -q subject_spin stock.report
	profile_names "$later" subject_spin

	for file in "${files[@]}"; do
		reported "$file" .
	done >all.json
	jq -e .complete all.json
	tr -d , <said | grep " $(jq -s 'map(.samples) | add' all.json) samples"
	jq -se 'map(.overhead.denominator_ns) | add | . > 4.4e8 and . < 8.8e8' all.json
}

@test "--switch-output goes by size, and --switch-max-files keeps the newest" {
	"$PERFX" record --switch-output 200K --switch-max-files 2 --call-graph dwarf -- \
		"$SUBJECT" spin 300 2>said
	files=(perf.data.2*)
	(($(grep -c wrote said) >= 2 && ${#files[@]} == 2))
	tail -n 1 said | grep -F "${files[1]}"
	(($(stat -c %s "${files[0]}") >= 200 * 1024))
}

@test "--switch-output goes by SIGUSR2" {
	start_recorder --switch-output -- "$SUBJECT" spin 60000
	await_subject
	kill -USR2 "$recorder"
	eventually grep -q wrote said
	kill "$recorder"
	await_recorder 143
	files=(perf.data.2*)
	((${#files[@]} == 2))
}

@test "losses that the kernel had no room to tell are in the file" {
	# shellcheck disable=SC2016 # the command's shell expands it
	start_recorder -m 1 -e syscalls:sys_enter_write -- sh -c \
		'kill -STOP $PPID; dd if=/dev/zero of=/dev/null bs=1 count=5000 status=none; echo $$'
	await_subject
	eventually has_ended "$subject"
	kill -CONT "$recorder"
	await_recorder
	lost=$(perf script --show-lost-events | awk '/PERF_RECORD_LOST/ { n += $NF } END { print n }')
	((lost + $(reported perf.data .samples) >= 5000 && lost < 5100))
	grep -q lost said
}

# refuses TEXT ARGUMENT...
refuses() {
	run -125 "$PERFX" record "${@:2}" touch started
	[[ $output == *"$1"* && ! -e started && ! -e perf.data ]]
}

@test "what record cannot do is refused by name" {
	refuses '--kcore is an option of perf' --kcore
	refuses '-F and -c' -F 99 -c 1000
	refuses "did you mean 'dwarf'" --call-graph dwarff
	refuses '--call-graph dwarf' -g dwarf
	refuses '8 to 65528' --call-graph dwarf,1M
	refuses 'did you mean -z3' -z 3
	refuses 'above 0' -F 0
	refuses '1 page' -m 0
	refuses 'needs --switch-output' --switch-max-files 3
	refuses "a size as 100M" --switch-output=100
	refuses 'cannot be switched' --switch-output=1s -o -
	refuses 'between 1 ms' --overhead-interval 0
	refuses 'above 0%' --budget 0
}

@test "values are taken as people type them" {
	"$PERFX" record -F 1kHz -m 64K --call-graph 'DWARF, 64K' -k CLOCK_BOOTTIME -o 'a b' -- true
	perf evlist -v -i 'a b' | grep ' 1000, .*sample_stack_user: 65528, clockid: 7'
}
