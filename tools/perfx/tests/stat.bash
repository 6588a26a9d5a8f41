# SPDX-License-Identifier: GPL-2.0
# What the tests of perfx stat share, on the host and in the guest.
# shellcheck shell=bash

# counts ARGUMENT...: leaves perfx stat's JSON in the file "counts".
counts() {
	"$PERFX" stat --format=json -o counts "$@"
}

# holds JQ_CONDITION [FILE]
holds() {
	jq -e "$1" "${2:-counts}" >/dev/null || {
		jq -c 'del(.overhead.cpus)' "${2:-counts}"
		return 1
	}
}

# refuses STATUS TEXT ARGUMENT...: perfx exits with STATUS, says TEXT, and has not made "ran".
refuses() {
	local said status=0

	said=$("$PERFX" "${@:3}" 2>&1) || status=$?
	echo "perfx ${*:3}: $status: $said"
	((status == $1)) && [[ $said == *"$2"* && ! -e ran ]]
}
