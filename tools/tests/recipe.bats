#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0
# The unit of Documentation/continuous.md, and top, in the instruction-counted guest.

load ../perfx/tests/harness

UNIT=$PERFX_ROOT/examples/perfx-record.service

setup_file() {
	cd "$BATS_FILE_TMPDIR" || return
	# The unit's own command, with 30 s for its five minutes. An idle guest skips time.
	sed -n '/^ExecStart=/,/[^\\]$/ { s/^ExecStart=/exec /; s/=5m/=30s/; p }' "$UNIT" >unit-command
	cat >in-guest <<'END'
set -e
shared=$PWD
cp unit-command /tmp
cd /tmp
mkdir -p /var/lib/perfx/recordings /var/lib/perfx/pprof
perfx calibrate >/dev/null
sh unit-command 2>said &
for _ in 1 2 3; do
	sleep 22
	"$WORKLOADS/places" user 50 >/dev/null
done
kill $!
wait $!
"$WORKLOADS/subject" spin 60000 >/dev/null &
perfx top -p $! -F 20000 --budget 2% -d 0.5 -z --duration 1.6 >screens 2>>said
kill $!
cp -r said screens /var/lib/perfx/recordings /var/lib/perfx/pprof "$shared"
END
	"$PERFX_ROOT/scripts/vm" --icount --smp 1 -- sh in-guest 3>&-
}

setup() {
	cd "$BATS_FILE_TMPDIR" || return
	cat said
}

@test "systemd takes the unit" {
	sed "s|^ExecStart=perfx|ExecStart=$PERFX_BINARY|" "$UNIT" >perfx-record.service
	run -0 systemd-analyze verify --man=no ./perfx-record.service
	[[ $output != *perfx-record* ]]
}

@test "the unit's command keeps its budget, and writes pprof for every file" {
	local file samples

	set -- recordings/*
	(($# >= 3))
	for file; do
		"$PERFX" report -q --show-overhead --format=json -i "$file" >report.json
		jq -c '.overhead | [.percent, .elapsed_ns, .recorder_ns]' report.json
		jq -e '.complete and (.overhead | .source == "series" and .consistent and
			(.percent < 1 or .elapsed_ns < 29e9))' report.json
		samples=$(jq .samples report.json)
		go tool pprof -symbolize=none -top -sample_index=samples "pprof/${file##*/}.pb.gz" >>tops
		grep -q "of $samples total" tops
	done
	grep -q ' spin$' tops
}

@test "top comes down to its budget" {
	cat screens
	grep -q '^Budget: 2%' screens
	awk '/^Cost now/ { cost = $0; sub(/%.*/, "", cost); sub(/.* /, "", cost) }
		END { exit !(cost > 0.5 && cost <= 2) }' screens
}
