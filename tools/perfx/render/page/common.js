// SPDX-License-Identifier: GPL-2.0
// The page's files are joined into one script. Names from a recording reach the document only
// through textContent and title.
/* exported data, add, byId, addKey, showOnHover, duration, percent, count */
"use strict";

/**
 * @typedef {{slotNs: number, denominators: (number|null)[],
 *     parts: {name: string, ns: number[]}[], rows: {name: string, percent: (number|null)[]}[]
 * }} Timeline
 * @typedef {{name: string, nodes: number[]}} FlameEvent
 * @typedef {{names: string[], objects: string[], frames: number[], events: FlameEvent[]}} Flame
 * @type {{timeline: ?Timeline, stalls: ?number[], flame: Flame}}
 */
const data = JSON.parse(byId("data").textContent || "");

/** @param {string} id @returns {HTMLElement} */
function byId(id) {
	return /** @type {HTMLElement} */ (document.getElementById(id));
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

/** @param {HTMLElement} legend @param {string} colour @param {string} name @returns {void} */
function addKey(legend, colour, name) {
	const key = add(legend, "span");

	add(key, "span", "swatch").style.background = colour;
	key.append(name);
}

/**
 * Adds to a section a line that describes whatever the pointer is over.
 * @param {HTMLElement} section @param {HTMLElement} area
 * @param {(x: number, y: number) => string} describe Both run from 0 to just under 1.
 * @returns {void}
 */
function showOnHover(section, area, describe) {
	const readout = add(section, "p", "readout");
	/** @type {(share: number) => number} */
	const inside = (share) => Math.min(Math.max(share, 0), 0.999999);

	area.onmousemove = (event) => {
		const box = area.getBoundingClientRect();

		readout.textContent = describe(inside((event.clientX - box.left) / box.width),
			inside((event.clientY - box.top) / box.height));
	};
}

/** @param {number} value @returns {string} */
function count(value) {
	return value.toLocaleString("en-US", { maximumFractionDigits: 0 });
}

/** @param {number} ns @returns {string} */
function duration(ns) {
	const unit = Math.min(Math.floor(Math.log10(Math.max(ns, 1)) / 3), 3);
	const value = ns / 1000 ** unit;

	return `${value < 100 ? Number(value.toPrecision(3)) : count(value)} ${["ns", "us", "ms", "s"][unit]}`;
}

/** @param {?number} value @returns {string} */
function percent(value) {
	if (value === null || !Number.isFinite(value))
		return "unknown";
	return value > 0 && value < 0.005 ? "<0.01%" : `${value.toFixed(2)}%`;
}
