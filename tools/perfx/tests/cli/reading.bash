# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# For the tests of the commands that read recordings.

load "${BASH_SOURCE[0]%/*}/../harness"

export RECORDINGS=$PERFX_ROOT/tools/perfx/tests/recordings

# json FILTER FILE [OPTION...]
json() {
	"$PERFX" report -q --format=json -i "${@:2}" | jq -c "$1"
}

# The rows of a report by perf or perfx, without padding, in a fixed order.
table() {
	"$@" --stdio -g none -n -t $'\t' 2>/dev/null | grep -v '^#\|^$' |
		sed -E 's/ *\t */\t/g; s/^ +| +$//g' | sort
}

# overwrite FILE OFFSET: with standard input.
overwrite() {
	dd of="$1" bs=1 seek="$2" conv=notrunc status=none
}

# u64 FILE OFFSET
u64() {
	od -An -tu8 -j"$2" -N8 "$1" | tr -d ' '
}
