#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0
# PERFX_SEED and PERFX_ROUNDS draw other runs, and more of them.

load ../record

@test "bill: random events, CPUs, targets and rotations are billed for exactly their operations" {
	"$BATS_TEST_DIRNAME/bill-property" "${PERFX_SEED:-1}" "${PERFX_ROUNDS:-1}" \
		command all_cpus some_cpus processes cgroups many_cgroups >runs.json
	jq -se --argjson runs $((12 * ${PERFX_ROUNDS:-1})) -f "$BATS_TEST_DIRNAME/bill_property.jq" runs.json
}
