# SPDX-License-Identifier: GPL-2.0
# Figures and rows for the benchmarks' Markdown tables.

def fixed(digits): (. * pow(10; digits) | round) as $n | ($n | fabs | tostring) as $text
	| ("0" * (digits + 1 - ($text | length)) // "") + $text
	| (if $n < 0 then "-" else "" end) + .[:length - digits] + "." + .[length - digits:];
def ms: . / 1e6 | fixed(1);
def percent: . * 100 | fixed(1) + "%";
def row: "| " + (map(tostring) | join(" | ")) + " |";
