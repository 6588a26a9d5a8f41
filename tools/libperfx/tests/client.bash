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
	[[ $'\n'$output$'\n' =~ $'\n'$2=([0-9]+)$'\n' ]] &&
		((BASH_REMATCH[1] >= $1 && BASH_REMATCH[1] <= $3))
}
