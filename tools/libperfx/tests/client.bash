# SPDX-License-Identifier: GPL-2.0
# shellcheck disable=SC2154 # bats sets $output

load "${BASH_SOURCE[0]%/*}/../../perfx/tests/harness"

CLIENT=$PERFX_BUILD/libperfx-client

# client EVENTS [FAULTS]
client() {
	run -0 "$CLIENT" "$@"
}

# What the client printed for a name.
value() {
	sed -n "s/^$1=-\?//p" <<<"$output"
}

# between LOW NAME HIGH
between() {
	[ "$1" -le "$(value "$2")" ] && [ "$(value "$2")" -le "$3" ]
}
