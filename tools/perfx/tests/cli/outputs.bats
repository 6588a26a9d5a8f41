#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0
# shellcheck disable=SC2154,SC2016 # run and record.bash set variables; the commands expand their own
# No command loses an earlier file, or ignores something without saying so.

load ../record

record_briefly() {
	"$PERFX" record -q -N -e cpu-clock "$@" -- sh -c "$SUBJECT spin 20 >/dev/null"
}

# The names, permissions, link targets and contents of all in this folder.
snapshot() {
	find . -mindepth 1 -printf '%p %m %l\n' -type f -exec md5sum {} \; | sort
}

@test "a command that cannot be run changes no file, link or target" {
	mkdir folder && cd folder
	echo earlier | tee perf.data counts target
	echo oldest >perf.data.old
	ln -s target link
	printf '#!/bin/sh\r\n' >script && chmod +x script
	before=$(snapshot)
	for command in ./script no-such-command; do
		for name in perf.data link new; do
			run -127 "$PERFX" record -o "$name" -- "$command"
		done
		for name in counts link new; do
			run -127 "$PERFX" stat -o "$name" -- "$command"
			run -127 "$PERFX" stat --append -o "$name" -- "$command"
		done
	done
	diff <(echo "$before") <(snapshot)
}

@test "a link under /dev is not taken for a descriptor" {
	folder=$(mktemp -d -p /dev/shm)
	clean_up() { rm -r "$folder"; }
	echo earlier >"$folder/target"
	ln -s target "$folder/link"
	record_briefly -o "$folder/link"
	[ "$(<"$folder/target")" = earlier ]
	has_samples "$folder/link"
}

@test "an output that does not fit leaves the earlier one" {
	mkdir folder && cd folder
	record_briefly
	echo earlier | tee page counts
	before=$(snapshot)
	run -1 prlimit --fsize=1000 "$PERFX" report --html page
	[[ $output == *'cannot write page: File too large'* ]]
	run -125 prlimit --fsize=100 "$PERFX" stat -o counts -- true
	[[ $output == *'cannot write counts: File too large'* ]]
	diff <(echo "$before") <(snapshot)
}

@test "no other output overwrites a recording" {
	record_briefly
	record_briefly -o - >piped
	cp perf.data other && ln -s other link
	before=$(md5sum perf.data piped other)
	for name in perf.data piped other link; do
		run -2 "$PERFX" report --html "$name"
		[[ $output == *"$name is a recording"* ]]
		run -125 "$PERFX" stat -o "$name" -- touch started
		run -125 "$PERFX" stat --append -o "$name" -- touch started
	done
	[[ $(md5sum perf.data piped other) == "$before" && ! -e started ]]
}

@test "an output follows a link, and keeps the earlier file's permissions" {
	echo earlier >target && chmod 640 target && ln -s target link
	"$PERFX" stat -e cs -o link -- true
	[[ -L link && $(stat -c %a target) == 640 ]]
	grep -q 'time elapsed' target
}

@test "a page is no more readable to others than its recording" {
	umask 022
	record_briefly
	touch earlier
	"$PERFX" report --html new
	"$PERFX" report --html earlier
	"$PERFX" report --html - >redirected
	"$PERFX" report -i - --html streamed < <(cat perf.data)
	[ "$(stat -c %a new earlier redirected streamed | sort -u)" = 600 ]
	for mode in 640 644; do
		chmod "$mode" perf.data
		"$PERFX" report --html "page$mode"
		[ "$(stat -c %a "page$mode")" = "$mode" ]
	done
}

@test "a recording that loses its name is found, or saved" {
	run -0 "$PERFX" record -e cpu-clock -- sh -c "$SUBJECT spin 20; mv perf.data moved"
	[[ $output == *"perf.data was renamed during the run"*/moved* ]]
	has_samples moved
	run -0 "$PERFX" record -e cpu-clock -- sh -c "$SUBJECT spin 20; rm perf.data; echo new >perf.data"
	saved=(perf.data.2*)
	[[ $output == *"removed or replaced during the run; this recording is in ${saved[0]}"* ]]
	report_holds "${saved[0]}" '.complete and .samples > 0'
	[ "$(<perf.data)" = new ]
}

@test "stat says when its file was removed" {
	run -0 "$PERFX" stat -I 10 -e cs -o counts -- sh -c 'until rm counts 2>/dev/null; do :; done'
	[[ $output == *'counts was removed or replaced'* ]]
}

# stall ARGUMENT...: runs perfx into a pipe that is full, and then stays so, once the command runs.
stall() {
	mkfifo pipe
	exec 5<>pipe
	"$PERFX_BINARY" "$@" -- sh -c 'head -c 2M /dev/zero | dd of=pipe oflag=nonblock bs=1k 2>/dev/null
		echo $$ >subject.pid; while :; do :; done' >pipe 2>said 3>&- &
	recorder=$!
	await_subject
	# By now perfx has had something to write.
	sleep 0.6
	kill -TERM "$recorder"
	eventually has_ended "$subject"
	is_running "$recorder"
	kill -TERM "$recorder"
	await_recorder 125
	grep -q 'reader has stalled' said
}

@test "signals reach record's command while the pipe's reader is stalled" {
	stall record -e cpu-clock --call-graph dwarf -o -
}

@test "signals reach stat's command while the pipe's reader is stalled" {
	stall stat -I 10 -o -
}

@test "an unreadable calibration is named, and a missing one is not" {
	run -0 "$PERFX" record -- true
	[[ $output != *'cannot be read'* ]]
	mkdir state
	path=$("$PERFX" calibrate --path)
	echo '{"format":1,' >"$path"
	run -0 "$PERFX" record -- true
	[[ $output == *"calibration cannot be read"*"$path"* ]]
	run -0 "$PERFX" stat --show-overhead -- true
	[[ $output == *"calibration cannot be read"*"$path"* ]]
}

@test "processes that outlive the command are mentioned, and others are not" {
	for command in record stat; do
		run -0 "$PERFX" "$command" -- sh -c 'setsid sleep 60 >/dev/null 2>&1 3>&- & echo $! >left'
		kill "$(<left)"
		[[ $output == *'left processes running'* ]]
		run -0 "$PERFX" "$command" -- sh -c 'sleep 0.01 & true | true; wait'
		[[ $output != *'left processes'* ]]
	done
}

@test "a recording that is not read is mentioned" {
	record_briefly -o first
	record_briefly -o - >piped
	record_briefly
	run -0 "$PERFX" report -i first -i first
	[[ $output != *ignored* ]]
	run -0 "$PERFX" script -i first -i perf.data
	[[ $output == *'first is ignored'* ]]
	run -0 "$PERFX" report <first
	[[ $output == *'standard input is ignored'* ]]
	for file in first piped; do
		cat "$file" perf.data >both
		run -0 "$PERFX" report -i - < <(cat both)
		[[ $output == *'all but the first are ignored'* ]]
		report_holds both ".complete and .samples == $(reported "$file" .samples)"
	done
}

@test "stat does not show the command's times as those of another target" {
	start_subject spin 60000
	"$PERFX" stat -e task-clock,user_time -p "$subject" --format=json -o counts -- true
	jq -e '.user_ns == null and .system_ns == null and .events[1].count == null' counts
	run -0 "$PERFX" stat -e task-clock -p "$subject" -- true
	[[ $output == *'time elapsed'* && $output != *'seconds user'* ]]
}

@test "a point that may group thousands is refused" {
	for arguments in 'record -F 1.000' 'record -F 1.000Hz' 'record -c 10.000' 'stat -I 1.000'; do
		# shellcheck disable=SC2086
		run -125 "$PERFX" $arguments -- true
		[[ $output == *ambiguous* ]]
	done
}

@test "cells of report -t, are quoted, and stay text in a spreadsheet" {
	for name in '=1+1' 'a,"b"' 007; do
		cp "$SUBJECT" "./$name"
	done
	"$PERFX" record -q -N -e cpu-clock -- sh -c 'for name in =* a,* 007; do "./$name" spin 20; done'
	"$PERFX" report -q -t, -s comm | cut -d, -f2- >cells
	grep -xF "'=1+1" cells
	grep -xF '"a,""b"""' cells
	grep -xF "'007" cells
}
