#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0

load ../installed

@test "a fresh clone installs with the given compiler and flags, and no kernel or emulator" {
	cd "$BATS_TEST_TMPDIR"
	git clone -q "$PERFX_ROOT" clone
	printf '#!/bin/sh\necho "$*" >>%q\nexec gcc "$@"\n' "$PWD/compiled" >compiler
	chmod +x compiler
	PERFX_CACHE=$PWD/cache PERFX_INSTALL=no make -s -j"$(nproc)" -C clone install \
		PREFIX="$PWD/prefix" CC="$PWD/compiler" CFLAGS='-O0 -DFLAGS_ARRIVED'
	rm -rf clone

	[ ! -e cache ]
	grep -q -- ' -c ' compiled
	[ "$(grep -- ' -o ' compiled | grep -cv -- -DFLAGS_ARRIVED)" -eq 0 ]
	check_records_and_reports "$PWD/prefix"
}
