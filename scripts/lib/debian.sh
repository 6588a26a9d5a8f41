# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# Unpacks Debian packages into a folder, without root and without touching the system's apt state.

debian_mirror() {
	local mirror=${DEBIAN_MIRROR:-}

	# shellcheck disable=SC2016 # apt expands it
	[[ $mirror ]] || mirror=$(apt-get indextargets --no-release-info --format '$(REPO_URI)' \
		'Release: bookworm' 'Component: main' | sed -n 1p)
	[[ $mirror ]] || die "apt knows no Debian 12 mirror: set DEBIAN_MIRROR to one"
	# apt leaves the packages of a file: mirror where they are, but mmdebstrap needs copies.
	echo "${mirror/#file:/copy:}"
}

# extract_packages ARCH "SUITE..." "PACKAGE..." DIR
# The Release file of backports expires after a week, so that of a frozen mirror soon has. Its age
# is ignored, since these packages are never installed on the host. Its signature is still checked.
extract_packages() {
	local keyring=${DEBIAN_KEYRING:-/usr/share/keyrings/debian-archive-keyring.gpg}
	local log mirror suite sources=()

	"$SCRIPTS/deps" userland
	mirror=$(debian_mirror)
	for suite in $2; do
		sources+=("deb [signed-by=$keyring] $mirror $suite main")
	done
	say "fetching for $1 from Debian $2: $3"
	log=$(mmdebstrap --mode=chrootless --variant=extract --arch="$1" --include="$3" \
		--aptopt='APT::Sandbox::User "root"' --aptopt='Acquire::Retries "3"' \
		--aptopt='Acquire::Check-Valid-Until "false"' \
		"${2%% *}" "$4" "${sources[@]}" </dev/null 2>&1) || {
		tail -n 20 <<<"$log" >&2
		die "Debian $2 did not give these packages: $3"
	}
}
