#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0
# "make lint" runs check-includes on perfx. These tests show that it finds what it should.
# bats file_tags=runs-no-perfx

load ../perfx/tests/harness

setup() {
	cd "$BATS_TEST_TMPDIR" || return
	mkdir low high high/inner
	includes low/a.c low/a.h low/b.h
	includes high/c.c high/inner/d.h low/a.h
}

# includes FILE HEADER...
includes() {
	printf '#include "%s"\n' "${@:2}" >"$1"
}

check() {
	"$PERFX_ROOT/tools/perfx/check-includes" . low high/inner high
}

@test "includes: a folder may include itself and lower ones, and no higher one" {
	run -0 check
	includes high/inner/d.h high/c.h
	run -1 check
	[[ $output == *"high/inner/d.h includes high/c.h, which is in a higher folder"* ]]
}

@test "includes: a circle of modules is named, though no header includes itself" {
	includes low/b.c low/b.h low/a.h
	run -1 check
	[[ $output == *loop* && $output == *low/a* && $output == *low/b* ]]
}

@test "includes: a folder must be listed, and an include must name one" {
	mkdir new
	includes new/e.c low/a.h
	includes low/b.c ../high/c.h
	run -1 check
	[[ $output == *"new/e.c is in none"* && $output == *"../high/c.h, which names none"* ]]
}
