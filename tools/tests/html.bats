#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0
# The HTML page, in headless Chromium.

load ../perfx/tests/harness

setup_file() {
	"$PERFX_ROOT/scripts/deps" browser
	cd "$BATS_FILE_TMPDIR" || return
	"$PERFX_BUILD/bench/long_recording" 256 3600 30000 50000 | "$PERFX" report -i - --html large.html

	# Without its policy the page runs the probe, and its names have only their escaping to rely on.
	{
		sed '/Content-Security-Policy/d' large.html
		echo "<script>$(<"$BATS_TEST_DIRNAME/page_probe.js")</script>"
	} >probed.html
	printf %b "$(browse probed.html | sed -En 's|.*<html[^>]*>(%7B.*)</html>|\1|; T; s/%/\\x/gp')" >seen.json
}

setup() {
	cd "$BATS_FILE_TMPDIR" || return
}

browse() {
	"$PERFX_ROOT/tools/bench/html/browse" "$1" --dump-dom 3>&-
}

seen() {
	jq -c 'del(.names)' seen.json
	jq -e "$@" seen.json
}

@test "the page of 256 CPUs and an hour is small, and refers to nothing outside itself" {
	(($(stat -c %s large.html) < 5000000))
	run -1 grep -E '://|<link|url\(' large.html
	seen '.fetched == 0'
}

@test "its charts show every slot and bucket, and the one CPU that paid more" {
	seen '.bars == 120 and .stallBars == 8'
	seen '.heat | all(startswith("CPU 5,")) and
		(map(capture("(?<n>[0-9.]+)%$").n | tonumber) | .[1] > 4 * .[0])'
}

@test "names stay text" {
	seen '.title == "standard input - perfx" and .foreignElements == 0'
	seen '.events == ["<b>cpu-clock</b>"]'
	seen '["<script>x()//", "\\x1b[2J\\xff&amp;", "<!--<script>"] - .names == []'
	seen 'any(.names[]; startswith("</script><img src=x"))'
}

@test "a click zooms, and the button goes back" {
	seen '.widths | (.[0] | . > 0.3 and . < 0.37) and .[1] == 1 and .[2] == .[0]'
}

@test "the search takes text and expressions, and counts nested matches once" {
	seen '.searches[0] | .lit == ["operator[]"] and (.matched | test("^3[234][.][0-9]+% matches$"))'
	seen '.searches[1] | .matched == "100.00% matches" and (.lit | sort) == ["entry", "server"]'
	seen '.searches[2] == {matched: "0.00% matches", lit: []}'
}

@test "a stock perf recording gets its flame graph, under the page's policy, and no made-up bill" {
	perf record -q --no-bpf-event -N -e cpu-clock:u -g -o '<i>.data' -- "$WORKLOADS/places" user 100
	"$PERFX" report -i '<i>.data' --html small.html
	browse small.html >small.dom
	grep -qE '<div class="frame"[^>]*>middle</div>' small.dom
	grep -F '<h1>What profiling cost is unknown</h1>' small.dom
	run -1 grep -E '<i>|<canvas|class="bar"' small.dom
}

@test "a page that cannot be written is an error" {
	"$PERFX_BUILD/bench/long_recording" 1 1 1000 0 >empty.data
	run -1 "$PERFX" report -i empty.data --html /dev/full
	[[ $output == *"cannot write /dev/full: No space left"* ]]
}
