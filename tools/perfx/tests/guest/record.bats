#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0
# shellcheck disable=SC2030,SC2031,SC2153,SC2154 # run and record.bash set variables

load ../record

CPU1=/sys/devices/system/cpu/cpu1/online

clean_up() {
	echo 1 >"$CPU1"
	umount disk 2>/dev/null || true
	[[ ! -e settings ]] || sh settings
	end_started
}

# set_kernel NAME VALUE: until the test ends.
set_kernel() {
	echo "echo $(<"/proc/sys/kernel/$1") >/proc/sys/kernel/$1" >>settings
	echo "$2" >"/proc/sys/kernel/$1"
}

# as_nobody COMMAND...: in a folder of its own, since it cannot enter the test's.
as_nobody() {
	local folder status=0

	folder=$(mktemp -d /tmp/nobody.XXXXXX)
	chown nobody "$folder"
	(cd "$folder" && HOME=$folder XDG_CACHE_HOME=$folder PERFX_STATE_DIR=$folder \
		setpriv --reuid=nobody --regid=65534 --clear-groups "$@") || status=$?
	mv "$folder/perf.data" . 2>/dev/null || true
	rm -r "$folder"
	return "$status"
}

# bats test_tags=pmu
@test "record: NMIs are sampled and billed, in a file that stock perf reads" {
	"$PERFX" record -F 1000 -g -- "$SUBJECT" spin 100
	report_holds perf.data '.events[0].name == "cycles" and
		.overhead.kinds.nmi.count >= .samples and .overhead.kinds.sideband.time_ns > 0'
	stock_agrees perf.data
	# The last flag of the first attr, which follows the header.
	(($(od -An -tu1 -j $((104 + 47)) -N 1 perf.data) < 128))
}

@test "record: --no-overhead does not listen" {
	"$PERFX" record --no-overhead -e cpu-clock -- "$SUBJECT" spin 20
	report_holds perf.data '.samples > 0 and .overhead.available == false'
}

@test "record: -a knows the tasks and mappings that were there before" {
	start_subject spin 60000
	"$PERFX" record -a -e cpu-clock -F 500 --duration 0.3
	stock_agrees perf.data
	grep 'subject  *subject  *\[\.\] subject_spin' stock.report
}

@test "record: the bills of a series count each operation once" {
	cat >command.sh <<-'END'
		dd if=/dev/zero of=/dev/null bs=1 count=1500 status=none
		until set -- perf.data.[0-9]* && [ -e "$1" ]; do sleep 0.05; done
		dd if=/dev/zero of=/dev/null bs=1 count=1500 status=none
	END
	"$PERFX" record -e syscalls:sys_enter_write --switch-output=50K -m 1024 -- timeout 120 sh command.sh
	for file in perf.data.[0-9]*; do
		"$PERFX" report -i "$file" --show-overhead --format=json
	done | jq -se 'length > 1 and (map(.samples) | add) == 3000 and
		(map(.overhead.kinds.tracepoint.count) | add) == 3000'
}

@test "record: kill -9 leaves the kernel's figures and symbols" {
	start_recorder -e cpu-clock -F 500 -- dd if=/dev/zero of=/dev/null bs=1M
	eventually has_samples perf.data 50
	subject=$(pidof dd)
	kill -KILL "$recorder" "$subject"
	await_recorder 137
	report_holds perf.data '.complete == false and .overhead.kinds.timer.count > 0'
	"$PERFX" report 2>/dev/null | grep -E '\[k\] .*(clear_user|read_zero|rep_stos)'
}

@test "record: a full disk stops the recording, and not the command" {
	mkdir disk
	mount -t tmpfs -o size=512k none disk
	run -125 "$PERFX" record -e cpu-clock --call-graph dwarf -o disk/perf.data -- \
		sh -c "$SUBJECT spin 200; touch finished"
	[[ $output == *'No space left'* && -e finished ]]
	report_holds disk/perf.data '.samples > 40 and .complete == false'

	# Now there is no room to start, and the earlier file stays.
	cat /dev/zero >disk/rest || true
	run -125 "$PERFX" record -e cpu-clock -o disk/perf.data -- touch started
	[ ! -e started ]
	has_samples disk/perf.data 40
}

# Runs the subject on CPU 1, ends the recording, and looks for its samples.
resumes_on_cpu1() {
	taskset -c 1 "$SUBJECT" spin 100
	kill -INT "$recorder"
	await_recorder
	perf script -C 1 -F comm,event 2>stock.said | grep 'subject.*cpu-clock'
	[ ! -s stock.said ]
	profile_names perf.data subject_spin
}

@test "record: a CPU that goes and comes back is recorded again, and the gap is told" {
	start_recorder -a -e cpu-clock -F 500
	eventually has_samples perf.data
	echo 0 >"$CPU1"
	eventually grep -q 'CPU 1 went offline' said
	sleep 0.5
	echo 1 >"$CPU1"
	eventually grep -q 'CPU 1 is back.* gap' said
	resumes_on_cpu1
	report_holds perf.data '.overhead.cpus |
		.[0].denominator_ns - .[1].denominator_ns > 3e8 and .[1].offline_ns > 3e8'
}

@test "record: a CPU that is offline at the start is recorded once it comes" {
	echo 0 >"$CPU1"
	start_recorder -a -e cpu-clock -F 500
	eventually test -e perf.data
	echo 1 >"$CPU1"
	eventually grep -q 'CPU 1 came online' said
	resumes_on_cpu1
}

@test "record: too little locked memory raises the limit, shrinks the rings, or is explained" {
	set_kernel perf_event_paranoid 2
	set_kernel perf_event_mlock_kb 0
	run -0 as_nobody prlimit --memlock=0:8388608 "$PERFX" record -e cpu-clock -- true
	[[ $output == *'raised the soft limit on locked memory'* && $output != *shrank* ]]
	run -0 as_nobody prlimit --memlock=102400 "$PERFX" record -e cpu-clock -- true
	[[ $output == *'shrank the rings to 8 pages'*perf_event_mlock_kb* ]]
	run -125 as_nobody prlimit --memlock=4096 "$PERFX" record -e cpu-clock -- true
	[[ $output == *'needs 16.0 KiB'*'4.00 KiB is allowed'* ]]
}

@test "record: a user who may not profile the kernel gets call chains" {
	local flags

	set_kernel perf_event_paranoid 2
	for flags in '-e cpu-clock -g' '-e cpu-clock:u -g' '-e cpu-clock --call-graph dwarf'; do
		# shellcheck disable=SC2086 # several flags
		run -0 as_nobody "$PERFX" record -F 200 $flags -- "$SUBJECT" spin 60
		"$PERFX" report --folded | grep ';main;.*subject_spin'
	done
}

@test "record: what a setting forbids is left out, and the setting is named" {
	set_kernel perf_event_paranoid 2
	run -0 as_nobody "$PERFX" record -e cpu-clock -- "$SUBJECT" spin 30
	[[ $output == *'(:u)'*perf_event_paranoid* ]]
	profile_names perf.data subject_spin
	run -125 as_nobody "$PERFX" record -a -- true
	[[ $output == *perf_event_paranoid* ]]

	set_kernel kptr_restrict 2
	run -0 "$PERFX" record -e cpu-clock -F 10000000 -- true
	[[ $output == *perf_event_max_sample_rate* && $output == *kptr_restrict* ]]
}

# bats test_tags=pmu
@test "record: counters that another program holds are named as the likely cause" {
	run -0 perf stat -a -e "$(printf 'cycles:D,%.0s' {1..6})cycles:D" -o /dev/null -- \
		"$PERFX" record -- "$SUBJECT" spin 20
	[[ $output == *'nother program'*' 0 samples'* ]]
}

@test "record: -G samples and bills one cgroup" {
	mkdir /sys/fs/cgroup/recorded
	start_subject forks
	"$PERFX" record -e cpu-clock -F 500 -G recorded -- \
		sh -c "echo \$\$ >/sys/fs/cgroup/recorded/cgroup.procs; exec $SUBJECT spin 100"
	rmdir /sys/fs/cgroup/recorded
	report_holds perf.data '.samples > 10 and .overhead.kinds.timer.count > 10'
	"$PERFX" script >samples
	run -1 grep " $subject " samples
}

@test "record and stat say that the cgroup of -G was removed" {
	local group=/sys/fs/cgroup/restarted

	mkdir "$group"
	for command in record stat; do
		run -0 "$PERFX" "$command" -a -e cpu-clock -G restarted -- sh -c "rmdir $group; mkdir $group"
		[[ $output == *'the cgroup restarted was removed'* ]]
	done
	run -0 "$PERFX" stat -a -e cpu-clock -G restarted -- true
	rmdir "$group"
	[[ $output != *removed* ]]
}
