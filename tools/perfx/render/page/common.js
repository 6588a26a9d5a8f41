// SPDX-License-Identifier: GPL-2.0
// The page's files are joined into one script. Names from a recording reach the document only
// through textContent and title.
/* exported add, byId, inputById, addKey, addChart, placeIn, clamp, sum, range, duration, shortDuration,
	percent, count, counted */
"use strict";

/** @param {string} id @returns {HTMLElement} */
function byId(id) {
	return /** @type {HTMLElement} */ (document.getElementById(id));
}

/** @param {string} id @returns {HTMLInputElement} */
function inputById(id) {
	return /** @type {HTMLInputElement} */ (byId(id));
}

/**
 * @param {Node} parent @param {string} tag @param {string} [className] @param {string} [text]
 * @returns {HTMLElement}
 */
function add(parent, tag, className = "", text = "") {
	const element = parent.appendChild(document.createElement(tag));

	element.className = className;
	element.textContent = text;
	return element;
}

/** @param {HTMLElement} legend @param {string} colour @param {string} name @returns {HTMLElement} */
function addKey(legend, colour, name) {
	const key = add(legend, "span");

	add(key, "span", "swatch").style.background = colour;
	key.append(name);
	return key;
}

/** @typedef {{at: number, text: string}} Tick Its place runs from 0 to 1, from the top or the left. */

/**
 * @param {HTMLElement} parent @param {string} label
 * @returns {{plot: HTMLElement, setLeft: (ticks: Tick[]) => void, setBelow: (ticks: Tick[]) => void}}
 */
function addChart(parent, label) {
	const chart = add(parent, "div", "chart");
	const left = add(chart, "div", "axis y");
	const plot = add(chart, "div", "plot");
	const below = add(chart, "div", "axis x");
	/** @type {(axis: HTMLElement, side: "top"|"left") => (ticks: Tick[]) => void} */
	const setter = (axis, side) => (ticks) => {
		axis.textContent = "";
		for (const { at, text } of ticks)
			add(axis, "span", at > 0.93 ? "last" : "", text).style[side] = `${100 * at}%`;
	};

	plot.tabIndex = 0;
	plot.setAttribute("role", "application");
	plot.setAttribute("aria-label", label);
	return { plot, setLeft: setter(left, "top"), setBelow: setter(below, "left") };
}

/**
 * @param {HTMLElement} area @param {MouseEvent} event @param {number} columns @param {number} rows
 * @returns {{column: number, row: number}} The cell under the pointer, or the nearest.
 */
function placeIn(area, event, columns, rows) {
	const box = area.getBoundingClientRect();

	return {
		column: clamp(Math.floor((event.clientX - box.left) / box.width * columns), 0, columns - 1),
		row: clamp(Math.floor((event.clientY - box.top) / box.height * rows), 0, rows - 1),
	};
}

/** @param {number} value @param {number} low @param {number} high @returns {number} */
function clamp(value, low, high) {
	return Math.max(Math.min(value, high), low);
}

/** @param {number[]} values @returns {number} */
function sum(values) {
	return values.reduce((all, value) => all + value, 0);
}

/** @param {number} from @param {number} until @returns {number[]} Without `until`. */
function range(from, until) {
	return Array.from({ length: until - from }, (_, i) => from + i);
}

/** @param {number} value @returns {string} */
function count(value) {
	return Math.round(value).toLocaleString("en-US");
}

/** @param {number} value @param {string} noun @returns {string} */
function counted(value, noun) {
	return `${count(value)} ${noun}${Math.round(value) === 1 ? "" : "s"}`;
}

/** @param {number} ns @returns {string} With three digits, as format_duration() gives it. */
function duration(ns) {
	let unit = 0;

	if (!Number.isFinite(ns))
		return "unknown";
	while (ns / 1000 ** unit >= 999.5 && unit < 3)
		unit++;
	const value = ns / 1000 ** unit;

	return `${unit && value < 99.95 ? value.toFixed(value < 9.995 ? 2 : 1) : count(value)} ` +
		["ns", "us", "ms", "s"][unit];
}

/** @param {number} ns @returns {string} For an axis, where "2 ms" is better than "2.00 ms". */
function shortDuration(ns) {
	return ns ? duration(ns).replace(/\.0+ |(\.\d)0 /, "$1 ") : "0";
}

/** @param {number} value @returns {string} */
function percent(value) {
	if (!Number.isFinite(value))
		return "unknown";
	// The report's printf() rounds a tie to even, so 3.125 is 3.12 there. toFixed() would round up.
	const tie = value * 8 % 4 === 1 ? 0.001 : 0;

	return value > 0 && value < 0.005 ? "<0.01%" : `${(value - tie).toFixed(2)}%`;
}
