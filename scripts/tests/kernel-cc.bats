#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0
# The compiler that precompiles the kernel's common headers, with real GCC and tiny headers.

bats_require_minimum_version 1.5.0
load tree

setup() {
	isolate
	mkdir -p obj src/{kernel/events,mm}
	sed -n 's|^#include <\(.*\)>|src/include/\1|p' "$SCRIPTS/kernel-cc/common.h" |
		xargs -n1 install -D /dev/null
	echo '#define IN_MM_H 1' >src/include/linux/mm.h
	printf '#ifndef pr_fmt\n#define pr_fmt(text) text\n#endif\n' >src/include/linux/fs.h
	echo mm/patched.c >patched
	start_build
}

start_build() {
	# shellcheck disable=SC2016 # the inner shell expands them
	bash -ec 'SCRIPTS=$0 TRIPLET=x86_64-linux-gnu; source "$0/lib/kbuild.sh"; install_compiler .' \
		"$SCRIPTS"
}

# value_of FILE EXPRESSION [FIRST_LINE]: compiles a program as kbuild would, and runs it.
value_of() {
	local name=${1##*/}

	printf '%s\n' "${3:-}" '#include <linux/fs.h>' '#include <stdio.h>' \
		"int main(void) { printf(_Generic($2, int: \"%d\", default: \"%s\"), $2); }" >"src/$1.c"
	env -C obj PATH="$PWD/cc:$PATH" x86_64-linux-gnu-gcc -Wp,-MMD,deps -I"$PWD/src/include" \
		-include "$PWD/src/include/linux/kconfig.h" -DKBUILD_MODFILE="\"$1\"" \
		-DKBUILD_MODNAME="\"$name\"" -c -o file.o "$PWD/src/$1.c" || return
	gcc obj/file.o -o program && ./program
}

precompile() {
	for name in a b c; do
		[ "$(value_of "mm/$name" IN_MM_H)" = 1 ]
	done
}

@test "the common headers are precompiled for each build, and remain dependencies" {
	precompile
	echo '#define IN_MM_H 2' >src/include/linux/mm.h
	[ "$(value_of mm/d IN_MM_H)" = 1 ]
	grep linux/mm.h obj/deps
	start_build
	[ "$(value_of mm/d IN_MM_H)" = 2 ]
}

@test "each file keeps its own name and pr_fmt" {
	precompile
	[ "$(value_of mm/d 'pr_fmt("x")' '#define pr_fmt(text) KBUILD_MODNAME ": " text')" = 'd: x' ]
	[ "$(value_of mm/e 'pr_fmt("x") KBUILD_MODFILE')" = xmm/e ]
	[ ! -s cc/errors.log ]
}

@test "perf's files, patched files and files that set up their headers get no extra header" {
	run -1 value_of kernel/events/core IN_MM_H
	[[ $output == *IN_MM_H*undeclared* ]]
	run -1 value_of mm/patched IN_MM_H
	run -1 value_of mm/a IN_MM_H '#define DEBUG'
}

@test "a file that clashes with the common headers compiles without them, and warnings show" {
	precompile
	[ "$(value_of mm/d IN_MM_H 'int IN_MM_H = 7;')" = 7 ]
	run -0 value_of mm/e 1 'char narrow = 1000;'
	[[ $output == *"warning: overflow"* ]]
}
