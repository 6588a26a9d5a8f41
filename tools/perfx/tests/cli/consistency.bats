#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0
# shellcheck disable=SC2154 # run sets variables

load ../record
load ../bill

# Gives the file's last overhead record, a listener's closing totals, a subtype that nobody knows.
hide_last_totals() {
	local at

	at=$(LC_ALL=C grep -aboP 'PERFXENV\x10\x00' "$1" | sed -n '$s/:.*//p')
	printf '\x1f' | dd of="$1" bs=1 seek=$((at + 8)) conv=notrunc status=none
}

@test "a bill without a listener's closing totals says so in every form, and passes no gate" {
	local said="cannot be trusted: the final figures from the kernel are missing for 1 of"

	cp "$KEPT/bill-1.data" perf.data
	reported perf.data .overhead | jq -e '.consistent and .inconsistencies == []'
	"$PERFX" report --max-overhead 1000%

	hide_last_totals perf.data
	reported perf.data .overhead | jq -e '(.consistent | not) and .lower_bound and
		.advice == [] and [.inconsistencies[].topic] == ["closing_totals_missing"]'
	"$PERFX" report --show-overhead | grep -F "$said"
	"$PERFX" report --html=- | grep -cF "$said"
	run -1 "$PERFX" report --max-overhead 1000%
	[[ $output == *"$said"* ]]
}
