# SPDX-License-Identifier: GPL-2.0
# What the tests of the bpf source share. They run on Debian's own kernels.
# shellcheck shell=bash

load "${BASH_SOURCE[0]%/*}/../harness"

setup() {
	cd "$BATS_TEST_TMPDIR" || return
	export PERFX_STATE_DIR=$BATS_SUITE_TMPDIR/state XDG_CACHE_HOME=$BATS_SUITE_TMPDIR/cache
	started=()
}

clean_up() {
	((${#started[@]} == 0)) || kill "${started[@]}" 2>/dev/null || true
	((${#started[@]} == 0)) || wait "${started[@]}" || true
}

# start COMMAND...: leaves it running, once it has printed $first_line.
# shellcheck disable=SC2034
start() {
	mkfifo "up${#started[@]}"
	"$@" >"up${#started[@]}" 3>&- &
	read -r first_line <"up${#started[@]}"
	started+=($!)
}

# Prints how many of perfx's programs the kernel has.
loaded_programs() {
	grep -c 'bpf_prog_.*_perfx_' /proc/kallsyms || true
}

nothing_is_loaded() {
	(($(loaded_programs) == 0))
}

# bill_is FILTER [JQ_OPTION...]: judges the bill of perf.data.
bill_is() {
	perfx report --show-overhead --format=json >report.json
	jq -c '.overhead | del(.cpus, .stalls)' report.json
	jq -e "${@:2}" ".samples as \$samples | .overhead | $1" report.json
}
