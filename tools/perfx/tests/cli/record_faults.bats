#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0
# shellcheck disable=SC2154 # run and record.bash set variables

load ../record

MANY_EVENTS=$(printf 'faults,%.0s' {1..20})cs

@test "kill -9 leaves the samples, their symbols and the bill so far" {
	start_recorder -g -z -e cpu-clock,sched:sched_process_exec -- "$SUBJECT" spin 60000
	await_subject
	eventually has_samples perf.data 100
	kill -KILL "$recorder"
	await_recorder 137
	is_running "$subject"
	report_holds perf.data '.complete == false and .overhead.recorder_ns > 0'
	profile_names perf.data subject_spin
	"$PERFX" script | grep "filename=$SUBJECT"
}

# A command that fills a file quickly, and leaves proof that it ran to its end.
FILLER=(--call-graph dwarf -- sh -c "$WORKLOADS/subject spin 150 >/dev/null; touch finished")

@test "a file size limit stops the recording, and not the command" {
	run -125 prlimit --fsize=300000 "$PERFX" record "${FILLER[@]}"
	[[ $output == *'file size limit'* && -e finished ]]
	[ "$(reported perf.data .complete)" = false ]
	stock_agrees perf.data
}

@test "--max-size stops the recording at that size, and not the command" {
	run -125 "$PERFX" record --max-size 300K "${FILLER[@]}"
	[[ $output == *--max-size* && -e finished ]]
	size=$(stat -c %s perf.data)
	((size <= 300 * 1024 && size > 250 * 1024))
	stock_agrees perf.data
}

@test "a closed pipe stops the recording, and not the command" {
	record_into_head() { "$PERFX" record -o - "${FILLER[@]}" 2>said | head -c 100000 >piped; }
	run -125 record_into_head
	grep -q 'closed the pipe' said
	[ -e finished ]
	has_samples piped
}

@test "a signal reaches the command and its children, and the file is complete" {
	for signal in INT TERM HUP; do
		rm -f subject.pid
		start_recorder -- sh -c "$SUBJECT spin 60000; true"
		await_subject
		kill "-$signal" "$recorder"
		await_recorder $((128 + $(kill -l "$signal")))
		eventually has_ended "$subject"
		[ "$(reported perf.data .complete)" = true ]
	done
}

@test "Ctrl-C on a terminal reaches the command once" {
	cat >command.sh <<-'END'
		trap 'echo caught >>signals' INT
		echo $$ >subject.pid
		until [ -e signals ]; do sleep 0.05; done
		sleep 0.3
		exit 9
	END
	press_ctrl_c() { await_subject && printf '\003' && eventually has_ended "$subject"; }
	run -9 script -qec "exec '$PERFX_BINARY' record -- sh command.sh" /dev/null < <(press_ctrl_c)
	[ "$(<signals)" = caught ]
	[ "$(reported perf.data .complete)" = true ]
}

@test "the file is complete while a command that ignores the signal goes on" {
	start_recorder -- sh -c "trap '' TERM; exec $SUBJECT spin 60000"
	await_subject
	kill -TERM "$recorder"
	is_complete() { [ "$(reported perf.data .complete)" = true ]; }
	eventually is_complete
	is_running "$recorder"
	kill -INT "$recorder"
	await_recorder 130
}

@test "without a command, a signal is the normal end" {
	start_subject spin 60000
	start_recorder -p "$subject"
	eventually test -e perf.data
	kill -INT "$recorder"
	await_recorder
	[ "$(reported perf.data .complete)" = true ]
}

@test "the command gets the signals, descriptors and limits that perfx was given" {
	probe='grep -E "^SigBlk|^Max (open|locked)" /proc/self/status /proc/self/limits
		ls /proc/self/fd; yes | head -n 1'
	ulimit -Sn 16
	[ "$("$PERFX" record -q -e "$MANY_EVENTS" -- sh -c "$probe" 2>&1)" = "$(sh -c "$probe" 2>&1)" ]
}

@test "a failed set-up starts nothing and touches nothing" {
	mkdir folder && cd folder
	echo earlier >perf.data
	echo oldest >perf.data.old
	run -125 "$PERFX" record -e sched:sched_switch --filter 'no_such_field == 1' -- touch started
	run -125 "$PERFX" record -o missing/perf.data -- touch started
	run -125 "$PERFX" record -o . -- touch started
	run -125 "$PERFX" record -o /dev/full -- touch started
	run -127 "$PERFX" record -- no-such-command
	[ "$(cat perf.data perf.data.old; ls -A)" = $'earlier\noldest\nperf.data\nperf.data.old' ]

	printf '#!/no/such/shell\n' >script && chmod +x script
	run -127 "$PERFX" record -- ./script
	[ "$(<perf.data)" = earlier ]
}

@test "a good run keeps the earlier file, and only its owner reads the new one" {
	echo earlier >perf.data
	umask 0
	"$PERFX" record -- true
	[ "$(<perf.data.old)" = earlier ]
	[ "$(stat -c %a perf.data)" = 600 ]
}

@test "a device or a FIFO is written to, never replaced" {
	mkfifo fifo
	timeout 30 cat fifo >piped 3>&- &
	"$PERFX" record -o fifo -- "$SUBJECT" spin 20
	wait $!
	[[ -p fifo && ! -e fifo.old ]]
	has_samples piped
}

@test "too few descriptors: the soft limit is raised, or both numbers are given" {
	run -0 prlimit --nofile=16:1024 "$PERFX" record -e "$MANY_EVENTS" -- true
	[[ $output == *'raised the limit'* ]]
	run -125 prlimit --nofile=16 "$PERFX" record -e "$MANY_EVENTS" -- true
	[[ $output =~ need.*16 ]]
}

@test "a seccomp filter is named" {
	run -125 "$WORKLOADS/forbid" errno "$PERFX" record -- touch started
	[[ $output == *seccomp* && -z $(ls -A) ]]
}

@test "threads may come and go during the attach" {
	start_subject threads
	for _ in 1 2 3; do
		"$PERFX" record -p "$subject" --duration 0.25
	done
	stock_agrees perf.data
}

@test "a process may have 50,000 mappings" {
	start_subject mappings 50000
	"$PERFX" record -p "$subject" --duration 0.2
	profile_names perf.data subject_spin
	(($(grep -aoF "$SUBJECT" perf.data | wc -l) > 50000))
}
