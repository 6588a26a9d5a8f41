# SPDX-License-Identifier: GPL-2.0
# Turns the runs into the rows of a Markdown table, and fails if too few ranges hold the truth.

include "table";

def median: sort | (.[(length - 1) / 2 | floor] + .[length / 2 | floor]) / 2;

def holding: map(select(.low_ns <= .truth and .truth <= .high_ns)) | length;

def summary($name):
	[$name, (map(.truth) | median | ms), (map(.total_ns) | median | ms),
	 (map(.total_ns / .truth - 1) | median | percent),
	 ([("low_ns", "high_ns") as $edge | map(.[$edge] / .total_ns - 1) | median | percent]
		| join(" to ")),
	 "\(holding) of \(length)"]
	| row;

(group_by(.name)[] | summary(.[0].name)), summary("all"),
(select(holding < 0.9 * length) | "fewer than nine ranges of ten hold the truth\n" | halt_error(1))
