# SPDX-License-Identifier: GPL-2.0
# shellcheck disable=SC2154 # run sets $output
# What must hold of an installation, however it was made. Each check takes its prefix.

load "${BASH_SOURCE[0]%/*}/../../tools/perfx/tests/harness"

# Runs in a folder of its own, away from the checkout.
check_records_and_reports() {
	local -x PERFX_BINARY=$1/bin/perfx

	cd "$BATS_TEST_TMPDIR" || return
	# shellcheck disable=SC2016 # the workload's own variable
	"$PERFX" record -e cpu-clock -F 1000 -- bash -c 'for ((i = 0; i < 50000; i++)); do :; done'
	"$PERFX" report --show-overhead --format=json | jq -e '.complete and .samples > 0'
	"$PERFX" report | grep bash
}

check_every_command_has_a_man_page() {
	local command commands

	commands=$("$1/bin/perfx" --help | sed -nE 's/^ *([a-z-]+)  .*/-\1/p')
	[[ $commands == *-record* ]]
	for command in '' -apply-series -kernel-package $commands; do
		zcat -f "$1/share/man/man1/perfx$command".1* | grep -i '^\.TH'
	done
}

# check_example PREFIX COMPILER...: pkg-config must be set up to find libperfx.
check_example() {
	local flags

	# shellcheck disable=SC2162 # pkg-config escapes blanks with backslashes
	read -a flags < <(pkg-config --cflags --libs libperfx)
	"${@:2}" -Wall -Wextra -pedantic -Werror "$1/share/doc/perfx/examples/benchmark.c" \
		"${flags[@]}" -o "$BATS_TEST_TMPDIR/example"
	"$BATS_TEST_TMPDIR/example" >"$BATS_TEST_TMPDIR/table"
	grep -E '^per iteration +median +MAD$' "$BATS_TEST_TMPDIR/table"
	grep -E '^time \(ns\) +[0-9]+\.[0-9]+ +[0-9]+\.[0-9]+$' "$BATS_TEST_TMPDIR/table"
	[ "$(grep -cE '^(instructions|cycles|overhead)' "$BATS_TEST_TMPDIR/table")" -eq 4 ]
}

check_series_fits() {
	cd "$BATS_TEST_TMPDIR" || return
	"$1/bin/perfx-apply-series" --dry-run "$("$PERFX_ROOT/scripts/kernel-source")"
	run -1 "$1/bin/perfx-kernel-package" --config /dev/null
	[[ $output == *"/dev/null is not a kernel's configuration"* ]]
}
