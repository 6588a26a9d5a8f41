#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0
# Where a kernel's source comes from: a small signed repository in a folder, or the user's own tree.

bats_require_minimum_version 1.5.0
load tree

# Makes the keys "archive" and "stranger", and a package with the source of Linux 1.2.
setup_file() {
	cd "$BATS_FILE_TMPDIR" || return
	export GNUPGHOME=$PWD/gnupg DEBIAN_KEYRING=$PWD/archive.gpg
	mkdir -m 700 gnupg
	for name in archive stranger; do
		gpg -q --batch --passphrase '' --quick-generate-key "$name" ed25519 sign never 3>&-
	done
	gpg --export archive >"$DEBIAN_KEYRING"

	make_tree linux 1 2
	mkdir -p package/{DEBIAN,usr/src} pool
	tar -cJf package/usr/src/linux-source-1.2.tar.xz linux
	printf '%s\n' 'Package: linux-source-1.2' 'Version: 1' 'Architecture: all' \
		'Maintainer: Test <test@localhost>' 'Description: A stand-in' >package/DEBIAN/control
	dpkg-deb --root-owner-group --build package pool
}

teardown_file() {
	gpgconf --kill gpg-agent
}

setup() {
	isolate
	copy_scripts '1.1 old' '1.2 old' '1.20 new'
	export DEBIAN_MIRROR=file://$PWD/mirror
}

# publish KEY: makes the suite "old", whose Release file has expired, and signs it with KEY.
publish() (
	local list

	list=main/binary-$(dpkg --print-architecture)/Packages
	mkdir -p "mirror/dists/old/${list%/*}"
	cp -r "$BATS_FILE_TMPDIR/pool" mirror
	cd mirror && dpkg-scanpackages pool >"dists/old/$list" && cd dists/old || return
	gpg --batch --local-user "$1" --clearsign >InRelease <<-END
		Suite: old
		Date: $(date -Ru -d '10 days ago')
		Valid-Until: $(date -Ru -d '3 days ago')
		Architectures: $(dpkg --print-architecture)
		Components: main
		SHA256:
		 $(sha256sum <"$list" | cut -d ' ' -f 1) $(stat -c %s "$list") $list
	END
)

@test "an expired Release file with a valid signature is accepted" {
	publish archive
	tree=$("$SCRIPTS/kernel-source" --kernel 1.2)
	[ "$(snapshot "$tree")" = "$(snapshot "$BATS_FILE_TMPDIR/linux")" ]
}

@test "a Release file that an unknown key signed is refused" {
	publish stranger
	run -3 "$SCRIPTS/kernel-source" --kernel 1.2
	[[ $output == *NO_PUBKEY* ]]
	[ ! -e cache/downloads/linux-1.2 ]
}

@test "a Release file that was changed after its signing is refused" {
	publish archive
	sed -i 's/^Components: main/& contrib/' mirror/dists/old/InRelease
	run -3 "$SCRIPTS/kernel-source" --kernel 1.2
	[[ $output == *BADSIG* ]]
}

@test "a version that has left its suite cannot be fetched" {
	publish archive
	run -3 "$SCRIPTS/kernel-source"
	[[ $output == *"did not give these packages: linux-source-1.1/old"* ]]
}

@test "each version has its own override, and KERNEL_SRC serves those without" {
	make_tree own 1 20
	make_tree other 5 5
	export KERNEL_SRC_1_20=own KERNEL_SRC=other
	[ "$("$SCRIPTS/kernel-source" --kernel 1.20)" = "$PWD/own" ]
	[ "$("$SCRIPTS/kernel-source" --kernel 1.2)" = "$PWD/other" ]
	[ "$("$SCRIPTS/kernel-source")" = "$PWD/other" ]
}

@test "an override that is missing or holds another version is an error, not an absence" {
	make_tree linux 1 1
	KERNEL_SRC_1_2=linux run -1 "$SCRIPTS/kernel-source" --kernel 1.2
	[[ $output == *"KERNEL_SRC_1_2: $PWD/linux is Linux 1.1, not 1.2" ]]
	KERNEL_SRC_1_2=nowhere run -1 "$SCRIPTS/kernel-source" --kernel 1.2
	[[ $output == *"KERNEL_SRC_1_2: $PWD/nowhere does not exist" ]]
	run -2 "$SCRIPTS/kernel-source" --kernel 9.9
	[[ $output == *"one of: 1.1 1.2 1.20;"* ]]
}
