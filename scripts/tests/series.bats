#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0

bats_require_minimum_version 1.5.0
load tree

setup() {
	isolate
	make_git_tree old 6 12
	"$SCRIPTS/series" export old
}

@test "apply: a tree with a space in its name gets every patch" {
	make_tree "my tree" 6 12
	"$SCRIPTS/apply-series" "my tree"
	[ "$(snapshot "my tree")" = "$(snapshot old)" ]
}

@test "apply: moved lines and another version number still fit" {
	make_tree tree 6 18 1
	"$SCRIPTS/apply-series" tree
	[ "$(grep -A1 -x 50 tree/kernel/events/core.c)" = $'50\nsecond hook' ]
}

@test "apply: when the last patch does not fit, nothing changes" {
	make_tree tree 6 12
	sed -i '/^5/d' tree/kernel/events/core.c
	before=$(snapshot tree)
	run -1 "$SCRIPTS/apply-series" tree
	[[ $output == *"perf-add-a-hook.patch does not fit"*"nothing was changed"* ]]
	[ "$(snapshot tree)" = "$before" ]
}

@test "apply: a dry run and a second run change nothing" {
	make_tree tree 6 12
	before=$(snapshot tree)
	"$SCRIPTS/apply-series" --dry-run tree
	[ "$(snapshot tree)" = "$before" ]
	"$SCRIPTS/apply-series" tree
	run -1 "$SCRIPTS/apply-series" tree
	[[ $output == *"already has the series"* ]]
	[ "$(snapshot tree)" = "$(snapshot old)" ]
}

@test "apply: a folder that is no kernel, and a missing patch, are named" {
	run -1 "$SCRIPTS/apply-series" patches
	[[ $output == *"not a Linux source tree"* ]]
	make_tree tree 6 12
	rm patches/6.12/perf-add-a-hook.patch
	run -1 "$SCRIPTS/apply-series" tree
	[[ $output == *perf-add-a-hook.patch* ]]
	[ ! -e tree/kernel/events/overhead.c ]
}

@test "apply: works installed, through a link, away from the checkout" {
	install -D "$SCRIPTS/apply-series" usr/share/perfx/apply-series
	mv patches usr/share/perfx/kernel-patches
	ln -s usr/share/perfx/apply-series link
	make_tree tree 6 12
	KERNEL_PATCHES='' ./link tree
	[ "$(snapshot tree)" = "$(snapshot old)" ]
}

@test "import then export changes no byte, even on another point release" {
	before=$(snapshot patches)
	make_tree release 6 12 1
	KERNEL_SRC=release "$SCRIPTS/series" import scratch
	[ "$(git -C scratch log --format=%s base..)" = $'perf: Add a hook\nperf: Add the core' ]
	"$SCRIPTS/series" export scratch
	[ "$(snapshot patches)" = "$before" ]
}

@test "import takes a tarball, and refuses a folder that holds something" {
	make_tree linux 6 12
	tar -czf linux.tar.gz linux
	KERNEL_SRC=linux.tar.gz "$SCRIPTS/series" import scratch
	[ "$(snapshot scratch)" = "$(snapshot old)" ]
	KERNEL_SRC=linux.tar.gz run -1 "$SCRIPTS/series" import scratch
	[[ $output == *"not empty"* ]]
}

# export_three: Linux 1.2, 1.9 and 1.10 get the series, the newest first.
export_three() {
	local minor

	for minor in 10 9 2; do
		"$SCRIPTS/series" export --kernel "1.$minor" "git-$minor"
	done
}

make_three() {
	local minor

	rm -r patches
	copy_scripts '1.2 x' '1.9 x' '1.10 x'
	for minor in 2 9 10; do
		GIT_AUTHOR_DATE=20$((minor + 10))-01-01T00:00:00Z make_git_tree "git-$minor" 1 "$minor" "$minor"
	done
	export_three
}

each_kernel_gets_its_own_commits() {
	local minor

	for minor in 2 9 10; do
		rm -rf tree
		make_tree tree 1 "$minor" "$minor"
		"$SCRIPTS/apply-series" tree
		[ "$(snapshot tree)" = "$(snapshot "git-$minor")" ]
	done
}

change_hook() {
	sed -i 's/second hook/newer hook/' "$1/kernel/events/core.c"
	git -C "$1" commit -qa --amend --no-edit
}

stored() {
	find patches -name '*.patch' -printf '%P\n' | sort -V | xargs
}

@test "export: older kernels store only the patches that no newer one has" {
	make_three
	[ "$(stored)" = "1.10/perf-add-a-hook.patch 1.10/perf-add-the-core.patch" ]

	change_hook git-2
	change_hook git-9
	export_three
	[ "$(cat patches/series-1.2)" = $'1.10/perf-add-the-core.patch\n1.9/perf-add-a-hook.patch' ]
	[ "$(stored)" = "1.9/perf-add-a-hook.patch 1.10/perf-add-a-hook.patch 1.10/perf-add-the-core.patch" ]
	each_kernel_gets_its_own_commits
}

@test "export: a change for the newest kernel leaves the older ones as they were" {
	make_three
	change_hook git-10
	"$SCRIPTS/series" export --kernel 1.10 git-10
	each_kernel_gets_its_own_commits

	change_hook git-2
	change_hook git-9
	export_three
	[ "$(stored)" = "1.10/perf-add-a-hook.patch 1.10/perf-add-the-core.patch" ]
	each_kernel_gets_its_own_commits
}

@test "export: a new message is written, a dropped patch goes, other files stay" {
	echo letter >patches/cover-letter.txt
	git -C old reset -q --hard HEAD^
	git -C old commit -q --amend -m "perf: Add the core" -m "The reason."
	"$SCRIPTS/series" export old
	grep -x "The reason." patches/6.12/perf-add-the-core.patch
	[ ! -e patches/6.12/perf-add-a-hook.patch ]
	[ -e patches/cover-letter.txt ]
}
