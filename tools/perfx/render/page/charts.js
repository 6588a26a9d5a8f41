// SPDX-License-Identifier: GPL-2.0
// Cost over time, the heat map and the stall histogram.
/* global data, add, byId, addKey, showOnHover, duration, percent, count */
"use strict";

/** @type {Object<string, string>} */
const PART_COLOURS = {
	nmi: "#2b66c4", mux: "#8a5cd0", sideband: "#1f9d74", timer: "#43a7d6", unwind: "#ee8a2b",
	sched: "#d6453d", inherit: "#a2643a", tick: "#b5b82f", deferred: "#df76b4", control: "#12707d",
	swevent: "#6fbf4a", tracepoint: "#e6bb1f", kprobe: "#8e2f5e", uprobe: "#5a4fb5",
	breakpoint: "#5c7a29", other: "#444b57", estimated: "#b9c3d3", recorder: "#77839a",
};
const HEAT_STOPS = [[255, 247, 222], [253, 190, 90], [228, 82, 46], [104, 12, 58]];

/** @typedef {{at: number, text: string}} Tick Its place runs from 0 to 1, from the top or the left. */

/**
 * @param {HTMLElement} section @param {string} tag Of the plot, which is returned.
 * @param {Tick[]} left @param {Tick[]} below
 * @returns {HTMLElement}
 */
function addChart(section, tag, left, below) {
	const chart = add(section, "div", "chart");
	const y = add(chart, "div", "axis y");
	const plot = add(chart, tag);
	const x = add(chart, "div", "axis x");

	left.forEach(({ at, text }) => add(y, "span", "", text).style.top = `${100 * at}%`);
	below.forEach(({ at, text }) => add(x, "span", "", text).style.left = `${100 * at}%`);
	return plot;
}

/** @param {number} steps @param {(at: number) => string} label @returns {Tick[]} */
function ticks(steps, label) {
	return Array.from({ length: steps + 1 }, (_, i) => ({ at: i / steps, text: label(i / steps) }));
}

/** @param {number} value @returns {number} A round number that is no less, with a round half. */
function roundUp(value) {
	const power = 10 ** Math.floor(Math.log10(Math.max(value, 2)));

	return power * ([1, 2, 3, 4, 6, 8].find((step) => step * power >= Math.max(value, 2)) || 10);
}

/** @param {HTMLElement} bar @param {number} share @param {string} colour @returns {void} */
function addBlock(bar, share, colour) {
	if (share > 0)
		add(bar, "div").style.cssText = `height:${100 * share}%;min-height:.5px;background:${colour}`;
}

/** @param {Timeline} timeline @returns {Tick[]} */
function timeTicks(timeline) {
	return ticks(4, (share) => share ? duration(share * timeline.slotNs * timeline.denominators.length) : "0");
}

/** @param {Timeline} timeline @param {number} slot @returns {string} */
function slotName(timeline, slot) {
	return `${duration(timeline.slotNs)} from ${slot ? duration(slot * timeline.slotNs) : "the start"}`;
}

/** @param {HTMLElement} section @param {Timeline} timeline @returns {void} */
function drawTimeline(section, timeline) {
	const { parts, denominators } = timeline;
	const totals = denominators.map((_, slot) => parts.reduce((sum, part) => sum + part.ns[slot], 0));
	const top = roundUp(Math.max(...totals));
	const plot = addChart(section, "div", ticks(2, (share) => share < 1 ? duration(top * (1 - share)) : "0"),
		timeTicks(timeline));
	const legend = add(section, "div", "legend");

	plot.className = totals.length <= 80 ? "bars apart" : "bars";
	totals.forEach((_, slot) => {
		const bar = add(plot, "div", "bar");

		parts.forEach((part) => addBlock(bar, part.ns[slot] / top, PART_COLOURS[part.name]));
	});
	parts.forEach((part) => addKey(legend, PART_COLOURS[part.name], part.name));
	showOnHover(section, plot, (x) => {
		const slot = Math.floor(x * totals.length);
		const each = parts.filter((part) => part.ns[slot])
			.map((part) => ` · ${part.name} ${duration(part.ns[slot])}`);

		return `${slotName(timeline, slot)}: ${duration(totals[slot])} ` +
			`(${percent(100 * totals[slot] / (denominators[slot] || NaN))})${each.join("")}`;
	});
}

/** @param {number} share From 0 to 1. @returns {number[]} Red, green and blue. */
function heat(share) {
	const place = Math.min(share, 0.999999) * (HEAT_STOPS.length - 1);
	const low = HEAT_STOPS[Math.floor(place)];
	const high = HEAT_STOPS[Math.floor(place) + 1];

	return low.map((value, i) => value + (high[i] - value) * (place % 1));
}

/** @param {HTMLElement} section @param {Timeline} timeline @returns {void} */
function drawHeatMap(section, timeline) {
	const { rows } = timeline;
	const slots = timeline.denominators.length;
	const cells = rows.flatMap((row) => row.percent);
	const most = cells.reduce((/** @type {number} */ max, value) => Math.max(max, value || 0), 0.01);
	const top = Math.min(most, 100);
	const labels = rows.map((row, i) => ({ at: (i + 0.5) / rows.length, text: row.name }))
		.filter((_, i) => i % Math.ceil(rows.length / 8) === 0);
	const canvas = /** @type {HTMLCanvasElement} */ (addChart(section, "canvas", labels, timeTicks(timeline)));
	const image = new ImageData(slots, rows.length);
	const legend = add(section, "div", "legend");
	const scale = add(legend, "span", "", "0");

	cells.forEach((value, i) => {
		if (value !== null)
			image.data.set([...heat(Math.max(value, 0) / top), 255], 4 * i);
	});
	canvas.width = slots;
	canvas.height = rows.length;
	canvas.style.minHeight = `${Math.min(rows.length * 8, 256)}px`;
	/** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d")).putImageData(image, 0, 0);
	add(scale, "span", "swatch ramp").style.background =
		`linear-gradient(90deg,${HEAT_STOPS.map((stop) => `rgb(${stop})`)})`;
	scale.append(percent(top) + (most > top ? " or more" : ""));
	if (cells.includes(null))
		add(legend, "span", "", "blank: offline, or not measured");
	showOnHover(section, canvas, (x, y) => {
		const row = rows[Math.floor(y * rows.length)];
		const slot = Math.floor(x * slots);

		return `${row.name}, ${slotName(timeline, slot)}: ${percent(row.percent[slot])}`;
	});
}

/** @param {number} exponent @returns {string} */
function powerOfTen(exponent) {
	return exponent < 6 ? count(10 ** exponent) : `1e${exponent}`;
}

/** @param {HTMLElement} section @param {number[]} buckets Bucket N starts at 2^N ns. @returns {void} */
function drawStalls(section, buckets) {
	const used = buckets.flatMap((value, i) => value ? [i] : []);
	const steps = Math.ceil((used[used.length - 1] - used[0] + 1) / 4) * 4;
	const first = Math.min(used[0], buckets.length - steps);
	const total = buckets.reduce((sum, value) => sum + value);
	// Logarithmic, because the rare long stall is the one that matters.
	const decades = 2 * Math.ceil(Math.log10(Math.max(...buckets) * 10) / 2);
	const plot = addChart(section, "div",
		ticks(2, (share) => share < 1 ? powerOfTen(decades * (1 - share) - 1) : ""),
		ticks(4, (share) => duration(2 ** (first + share * steps))));

	plot.className = "bars apart";
	for (const value of buckets.slice(first, first + steps))
		addBlock(add(plot, "div", "bar"), Math.log10(value * 10) / decades, "var(--accent)");
	showOnHover(section, plot, (x) => {
		const i = first + Math.floor(x * steps);
		const end = i + 1 < buckets.length ? `to ${duration(2 ** (i + 1))}` : "or more";

		return `${duration(2 ** i)} ${end}: ${count(buckets[i])} (${percent(100 * buckets[i] / total)})`;
	});
}

if (data.timeline) {
	drawTimeline(byId("timeline"), data.timeline);
	if (data.timeline.rows.length)
		drawHeatMap(byId("heat-map"), data.timeline);
}
if (data.stalls)
	drawStalls(byId("stalls"), data.stalls);
