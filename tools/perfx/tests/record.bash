# SPDX-License-Identifier: GPL-2.0
# What the tests of perfx record share, on the host and in the guest.
# shellcheck shell=bash disable=SC2034 # the tests use what is set here

load "${BASH_SOURCE[0]%/*}/harness"

SUBJECT=$WORKLOADS/subject

setup() {
	cd "$BATS_TEST_TMPDIR" || return
	export PERFX_STATE_DIR=$BATS_TEST_TMPDIR/state XDG_CACHE_HOME=$BATS_SUITE_TMPDIR/cache
	export HOME=$BATS_SUITE_TMPDIR
}

clean_up() {
	end_started
}

# What a test starts in the background ends with it. The recorder must not have failed before that.
end_started() {
	local ended=0

	[[ -z ${subject:-} ]] || { kill -KILL "$subject" && wait "$subject"; } 2>/dev/null || true
	[[ -n ${recorder:-} ]] || return 0
	kill -KILL "$recorder" 2>/dev/null || true
	wait "$recorder" 2>/dev/null || ended=$?
	((ended == 0 || ended == 137)) || { echo "the recorder had ended with $ended" && false; }
}

await_subject() {
	eventually test -s subject.pid
	subject=$(<subject.pid)
}

# start_subject MODE...: sets $subject.
start_subject() {
	"$SUBJECT" "$@" >subject.pid 3>&- &
	await_subject
}

# start_recorder ARGUMENT...: sets $recorder to perfx's own PID; its messages go to the file "said".
start_recorder() {
	"$PERFX_BINARY" record "$@" >subject.pid 2>said 3>&- &
	recorder=$!
}

# await_recorder [STATUS]: it must end with that status, by default 0.
await_recorder() {
	status=0
	wait "$recorder" || status=$?
	recorder=
	cat said
	((status == ${1:-0}))
}

is_running() {
	grep -qs '^State:.[^Z]' "/proc/$1/status"
}

has_ended() {
	! is_running "$1"
}

# reported FILE JQ_FILTER
reported() {
	"$PERFX" report -i "$1" --show-overhead --format=json 2>/dev/null | jq -r "$2"
}

# report_holds FILE JQ_CONDITION: leaves the JSON in report.json. Under emulation jq is slow to
# start, so this is better than a pipe from reported().
report_holds() {
	"$PERFX" report -i "$1" --show-overhead --format=json >report.json
	jq -e "$2" report.json || { jq -c 'del(.events[].rows)' report.json && false; }
}

has_samples() {
	[[ -e $1 ]] && (($(reported "$1" .samples) + 0 >= ${2:-1}))
}

# profile_names FILE TEXT
profile_names() {
	"$PERFX" report -i "$1" >profile 2>/dev/null
	grep -qF -- "$2" profile
}

# stock_agrees FILE [PERF]: stock perf finds as many samples as perfx, and has nothing to say.
stock_agrees() {
	local perf=${2:-perf} ours theirs

	ours=$(reported "$1" .samples)
	"$perf" report -i "$1" --stdio --no-inline -g none >stock.report 2>stock.said
	theirs=$("$perf" script -i "$1" -G -F tid,time,event 2>>stock.said | wc -l)
	echo "$1: perfx has $ours samples, and $perf $theirs"
	cat stock.said
	((ours > 0 && ours == theirs)) && [[ ! -s stock.said ]]
}
