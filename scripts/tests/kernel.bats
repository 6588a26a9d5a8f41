#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0
# The kernel cache, on a tree whose Makefile "compiles" by copying and logs what it did.

bats_require_minimum_version 1.5.0
load tree

setup() {
	isolate
	make_git_tree git 6 12
	"$SCRIPTS/series" export git
	make_tree linux 6 12
	sed "s|@LOG@|$PWD/compiled|" >>linux/Makefile <<'END'
OBJECTS := $(patsubst kernel/events/%.c,$(O)/%.o,$(wildcard kernel/events/*.c))
allnoconfig: ; grep -vxF "$(REFUSED)" $(KCONFIG_ALLCONFIG) >$(O)/.config
$(O)/%.o: kernel/events/%.c ; ! grep broken $< && cp $< $@ && echo $* >>@LOG@
Image: $(OBJECTS) ; mkdir -p $(O)/arch/arm64/boot && cat $^ >$(O)/arch/arm64/boot/Image
modules: ; touch $(O)/System.map $(O)/modules.order
REFUSED := nothing
END
	export KERNEL_SRC=$PWD/linux
}

# Prints what a build compiled, and leaves its image in ./image.
build() {
	local folder

	: >compiled
	folder=$("$SCRIPTS/kernel" "$@") || return
	cp "$folder/image" image
	sort compiled | xargs
}

amend_accounting() {
	echo "$1" >git/kernel/events/overhead.c
	commit git "perf: Make it $1"
	"$SCRIPTS/series" export git
}

@test "a changed patch rebuilds what it touches, and an earlier state is not rebuilt" {
	before=$(snapshot linux)
	[ "$(build)" = "core overhead" ]
	[ "$(build)" = "" ]
	cp -r patches earlier
	amend_accounting faster
	[ "$(build)" = overhead ]
	grep -x faster image
	[ "$(KERNEL_PATCHES=earlier build)" = "" ]
	grep -x accounting image
	[ "$(snapshot linux)" = "$before" ]
}

@test "a file that the series stops touching is rebuilt from the source" {
	build
	git -C git checkout base kernel/events/core.c
	git -C git reset -q --soft base
	commit git "perf: Add the core"
	"$SCRIPTS/series" export git
	[ "$(build)" = core ]
	run -1 grep hook image
}

@test "an edited source tree is noticed, and stock has no patch" {
	[ "$(build --config stock)" = core ]
	run -1 grep hook image
	echo edited >>linux/kernel/events/core.c
	[ "$(build --config stock)" = core ]
	grep -x edited image
}

@test "a failed build gives no image, not the last good one" {
	build
	amend_accounting broken
	run -1 build
	[[ $output == *"the build failed"* ]]
	run -1 build
}

@test "an option that Kconfig drops stops the build" {
	echo 'REFUSED := CONFIG_PERF_EVENTS_OVERHEAD=y' >>linux/Makefile
	run -1 build
	[[ $output == *"did not keep these options: CONFIG_PERF_EVENTS_OVERHEAD=y"* ]]
}

@test "builds at the same time compile once" {
	"$SCRIPTS/kernel" >first &
	"$SCRIPTS/kernel" >second
	wait $!
	cmp first second
	[ "$(sort compiled | xargs)" = "core overhead" ]
}
