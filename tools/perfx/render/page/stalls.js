// SPDX-License-Identifier: GPL-2.0
// The histogram of how long perf's operations took.
/* global add, addChart, addBlock, placeIn, clamp, sum, range, duration, percent, count, counted */
/* exported drawStalls */
"use strict";

const STALL_TICKS_MAX = 4;

/** @param {number} exponent @returns {string} */
function powerOfTen(exponent) {
	return exponent < 6 ? count(10 ** exponent) : `1e${exponent}`;
}

/** @param {HTMLElement} section @param {number[]} buckets Bucket N starts at 2^N ns. @returns {void} */
function drawStalls(section, buckets) {
	const used = buckets.flatMap((value, i) => value ? [i] : []);

	if (!used.length)
		return;
	const shown = range(used[0], used[used.length - 1] + 1);
	// The scale is logarithmic, because the rare long stall is the one that matters. It starts at 0.1.
	const decades = Math.ceil(Math.log10(Math.max(...buckets))) + 1;
	const { plot, setLeft, setBelow } = addChart(section, "Stalls by length");
	const bars = add(plot, "div", "bars apart");
	const readout = add(section, "p", "readout", "How many stalls had each length. Both axes are logarithmic.");
	let here = 0;

	/** @param {number} column @returns {void} */
	function moveTo(column) {
		here = clamp(column, 0, shown.length - 1);
		const i = shown[here];

		readout.textContent = `${duration(2 ** i)} ` +
			`${i + 1 < buckets.length ? `to ${duration(2 ** (i + 1))}` : "or more"}: ` +
			`${counted(buckets[i], "stall")} (${percent(100 * buckets[i] / sum(buckets))})`;
	}

	readout.setAttribute("role", "status");
	setLeft(range(0, decades).filter((power) => power % Math.ceil(decades / 5) === 0)
		.map((power) => ({ at: 1 - (power + 1) / decades, text: powerOfTen(power) })));
	setBelow(range(0, shown.length + 1).filter((i) => i % Math.ceil(shown.length / STALL_TICKS_MAX) === 0)
		.map((i) => ({ at: i / shown.length, text: duration(2 ** (shown[0] + i)) })));
	for (const i of shown)
		addBlock(add(bars, "div", "bar"), Math.log10(buckets[i] * 10) / decades, "var(--accent)");
	plot.onpointermove = (event) => moveTo(placeIn(plot, event, shown.length, 1).column);
	plot.onfocus = () => moveTo(here);
	plot.onkeydown = (event) =>
		moveTo(here + Number(event.key === "ArrowRight") - Number(event.key === "ArrowLeft"));
}
