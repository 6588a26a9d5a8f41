# SPDX-License-Identifier: GPL-2.0
# shellcheck disable=SC2154 # bats sets $output

# client EVENTS [FAULTS]
client() {
	run "${PERFX%/*}/libperfx-client" "$@"
}

# What the client printed for a name.
value() {
	sed -n "s/^$1=-\?//p" <<<"$output"
}

# between LOW NAME HIGH
between() {
	[ "$1" -le "$(value "$2")" ] && [ "$(value "$2")" -le "$3" ]
}
