// SPDX-License-Identifier: GPL-2.0
// Added to a page by html.bats. It uses the page as a reader would, and leaves what it saw,
// as JSON, in place of the document.
"use strict";

/** @param {string} selector @returns {HTMLElement[]} */
function all(selector) {
	return Array.from(document.querySelectorAll(selector));
}

/** @param {string} text @returns {{matched: ?string, lit: (string|null)[]}} */
function searchFor(text) {
	const box = /** @type {HTMLInputElement} */ (all("#search")[0]);

	box.value = text;
	box.dispatchEvent(new Event("input"));
	return {
		matched: all("#matched")[0].textContent,
		lit: [...new Set(all(".frame.match").map((frame) => frame.textContent))],
	};
}

/** @param {string} name @returns {HTMLElement} */
function frameNamed(name) {
	return all(".frame").filter((frame) => frame.textContent === name)[0];
}

/** @param {string} name @returns {number} */
function widthOf(name) {
	return frameNamed(name).offsetWidth / frameNamed("all").offsetWidth;
}

/** @param {number} x @param {number} y @returns {?string} */
function hoverHeatMap(x, y) {
	const canvas = all("canvas")[0];
	const box = canvas.getBoundingClientRect();

	canvas.dispatchEvent(new MouseEvent("mousemove",
		{ clientX: box.left + x * box.width, clientY: Math.ceil(box.top + y * box.height) }));
	return all("#heat-map .readout")[0].textContent;
}

/** @returns {object} */
function probe() {
	const widths = [widthOf("server")];
	const seen = {
		title: document.title,
		foreignElements: all("img, b, body script:not([id])").length - 2,
		fetched: performance.getEntriesByType("resource").length,
		events: all("option").map((option) => option.textContent),
		names: [...new Set(all(".frame").map((frame) => frame.textContent))],
		bars: all("#timeline .bar").length,
		stallBars: all("#stalls .bar div").length,
		heat: [hoverHeatMap(0.25, 5 / 256), hoverHeatMap(0.75, 5 / 256)],
		searches: ["operator[", "^(server|entry)$", "nothing like it"].map(searchFor),
	};

	frameNamed("server").click();
	widths.push(widthOf("server"));
	all("#reset")[0].click();
	widths.push(widthOf("server"));
	return { ...seen, widths };
}

document.documentElement.textContent = encodeURIComponent(JSON.stringify(probe()));
