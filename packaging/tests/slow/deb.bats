#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0

load ../installed

# Unpacked, not installed: a test leaves the machine as it was.
setup_file() {
	export DEBS=$PERFX_ROOT/build/deb UNPACKED=$BATS_FILE_TMPDIR/root
	make -s -C "$PERFX_ROOT" deb
	for package in "$DEBS"/*.deb; do
		dpkg-deb -x "$package" "$UNPACKED"
	done
}

@test "lintian has no error and no warning" {
	lintian --fail-on error,warning "$DEBS"/*.changes
}

@test "the package has the program's version" {
	run -0 "$UNPACKED/usr/bin/perfx" --version
	[ "$output" = "perfx version $(dpkg-deb -f "$DEBS"/perfx_*.deb Version)" ]
}

@test "the packaged perfx records and reports" {
	check_records_and_reports "$UNPACKED/usr"
}

@test "the package has every man page, and a series that fits" {
	check_every_command_has_a_man_page "$UNPACKED/usr"
	check_series_fits "$UNPACKED/usr"
}

@test "the example builds against the packaged library" {
	libraries=$(echo "$UNPACKED"/usr/lib/*)
	PKG_CONFIG_SYSROOT_DIR=$UNPACKED PKG_CONFIG_PATH=$libraries/pkgconfig LD_LIBRARY_PATH=$libraries \
		check_example "$UNPACKED/usr" gcc
}
