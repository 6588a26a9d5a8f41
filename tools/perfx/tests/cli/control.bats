#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0
# shellcheck disable=SC2154 # run and record.bash set variables

load ../record
load ../stat
load ../control

@test "record samples only while enabled, and bills the pauses" {
	make_control
	"$PERFX" record -e cpu-clock -F 1000 -D -1 "$CONTROL" -- sh -ec "
		$WORKLOADS/places user 200; ./tell enable; $SUBJECT spin 100
		./tell disable; $WORKLOADS/places user 200" >/dev/null
	report_holds perf.data '.caveats == [] and ([.events[].rows[].comm] | index("places") == null) and
		(.events[0].rows[0] | .symbol == "subject_spin" and .samples > 60) and (.overhead |
		.denominator_ns > 480e6 and .paused_ns > 390e6 and .paused_ns < .elapsed_ns - 95e6 and
		.paused_cost_ns > 0 and .paused_cost_ns < .total_ns)'
	stock_agrees perf.data
}

@test "a process that started during a pause has its names afterwards" {
	make_control
	start_recorder -e cpu-clock -D -1 "$CONTROL" -- "$SUBJECT" spin 60000
	await_subject
	./tell enable
	eventually has_samples perf.data 20
	./tell stop
	await_recorder
	profile_names perf.data subject_spin
}

@test "one event can be switched by name, and slips are named and answered" {
	make_control
	run -0 "$PERFX" record -e cpu-clock/name=first/,cpu-clock/name=second/ -D -1 "$CONTROL" -- sh -ec "
		./tell enable third; ./tell enbale; ./tell ping; ./tell evlist
		./tell ' enable  second $(printf '\r')'; $SUBJECT spin 50"
	[[ $output == *"no event 'third', only first, second"*"'enbale' is not enable"*'perfx: first, second'* ]]
	report_holds perf.data '[.events[] | select(.samples > 0) | .name] == ["second"]'
}

@test "stat counts only while enabled, over descriptors too" {
	make_control
	exec 7<>commands 8<>acks
	counts -e task-clock -D -1 --control fd:7,8 --show-overhead -- sh -ec "
		$SUBJECT spin 300; ./tell enable; $SUBJECT spin 100; ./tell disable; $SUBJECT spin 300"
	holds '[.events[].name] == ["task-clock"] and (.events[0].count | . > 95e6 and . < 290e6) and
		.overhead.denominator_ns > 690e6 and .overhead.paused_ns > 590e6'
	counts -e task-clock -D -1 "$CONTROL" -- true
	holds '.events[0].status == "not counted"'
	counts -e task-clock "$CONTROL" -- sh -c 'echo stop >commands; exec sleep 60'
	holds '.elapsed_ns < 30e9'
}

@test "a channel that cannot work is refused, and one that closes ends nothing" {
	touch plain
	refuses 125 "needs --control" record -D -1 touch ran
	refuses 125 "is not fifo:PATH" record --control commands touch ran
	refuses 125 "cannot open the FIFO missing" stat --control fifo:missing touch ran
	refuses 125 "plain is not a FIFO" record --control fifo:plain touch ran
	refuses 125 "descriptor 77" stat --control fd:77 touch ran
	printf enable | "$PERFX" record -e cpu-clock -D -1 --control fd:0 -- "$SUBJECT" spin 300
	report_holds perf.data '.samples > 500 and .overhead.recorder_ns < 100e6'
}
