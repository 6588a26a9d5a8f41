// SPDX-License-Identifier: GPL-2.0
// The flame graph. Nodes come in pre-order, so a node's descendants are the run that follows it.
/* global data, add, byId, addKey, percent, count */
"use strict";

/**
 * @typedef {{depth: number, name: string, object: string, kind: number, weight: number,
 *     samples: number, left: number, end: number}} FlameNode
 */

const ROW_HEIGHT = 19;
const DRAWN_MAX = 4000;
// A narrower frame has no room for a letter, and laying text out is most of the drawing.
const LABELLED_SHARE = 0.01;
// By the numbers of enum frame_kind.
const FRAME_KINDS = [
	{ name: "command", hue: 218, saturation: 18 },
	{ name: "user", hue: 36, saturation: 92 },
	{ name: "kernel", hue: 205, saturation: 70 },
];

/** @param {FlameEvent} event @returns {FlameNode[]} */
function readNodes(event) {
	const { names, objects, frames } = data.flame;
	/** @type {FlameNode[]} */
	const nodes = [];
	/** @type {FlameNode[]} */
	const path = [];

	for (let at = 0; at < event.nodes.length; at += 4) {
		const [depth, frame, weight, samples] = event.nodes.slice(at, at + 4);
		const [object, kind] = frames.slice(2 * frame, 2 * frame + 2);
		const sibling = path[depth];
		const left = sibling ? sibling.left + sibling.weight : depth && path[depth - 1].left;

		path.splice(depth).forEach((finished) => finished.end = nodes.length);
		path.push({ depth, name: names[frame], object: objects[object], kind, weight, samples, left,
			end: event.nodes.length / 4 });
		nodes.push(path[depth]);
	}
	return nodes;
}

/** @param {FlameNode} node @returns {string} */
function frameColour(node) {
	const { hue, saturation } = FRAME_KINDS[node.kind];
	let hash = 0;

	for (let i = 0; i < node.name.length; i++)
		hash = (hash * 31 + node.name.charCodeAt(i)) % 9973;
	return `hsl(${hue + hash % 21 - 10},${saturation}%,${70 + hash % 11}%)`;
}

/** @param {string} text @returns {(name: string) => boolean} */
function matcher(text) {
	const plain = text.toLowerCase();
	let pattern = /$./;

	try {
		pattern = new RegExp(text, "i");
	} catch (_error) {
		// "operator[" is no expression, but is still worth finding.
	}
	return (name) => text !== "" && (name.toLowerCase().includes(plain) || pattern.test(name));
}

/** @returns {void} */
function startFlameGraph() {
	const area = byId("frames");
	const search = /** @type {HTMLInputElement} */ (byId("search"));
	const choice = /** @type {HTMLSelectElement} */ (byId("event"));
	const reset = /** @type {HTMLButtonElement} */ (byId("reset"));
	/** @type {Map<?EventTarget, FlameNode>} */
	const drawn = new Map();
	let nodes = readNodes(data.flame.events[0]);

	/** @param {FlameNode} node @returns {string} */
	function describe(node) {
		return `${node.name}${node.object && ` in ${node.object}`}: ` +
			`${percent(100 * node.weight / nodes[0].weight)}, ${count(node.samples)} samples`;
	}

	/** @returns {void} */
	function highlight() {
		const matches = matcher(search.value);
		let weight = 0;

		// A match inside a match is counted once.
		for (let i = 1; i < nodes.length;) {
			const found = matches(nodes[i].name);

			weight += found ? nodes[i].weight : 0;
			i = found ? nodes[i].end : i + 1;
		}
		drawn.forEach((node, frame) => /** @type {HTMLElement} */ (frame).classList
			.toggle("match", node.depth > 0 && matches(node.name)));
		byId("matched").textContent =
			search.value && `${percent(100 * weight / nodes[0].weight)} matches`;
	}

	/** @param {FlameNode} focus @returns {void} */
	function zoom(focus) {
		const index = nodes.indexOf(focus);
		const above = nodes.slice(0, index).filter((node) => node.end > index);
		const within = nodes.slice(index, focus.end)
			.filter((node) => node.weight >= focus.weight / 1500)
			.sort((a, b) => b.weight - a.weight || a.depth - b.depth).slice(0, DRAWN_MAX);
		const shown = above.concat(within);

		area.textContent = "";
		drawn.clear();
		add(area, "div").style.height =
			`${ROW_HEIGHT * shown.reduce((rows, node) => Math.max(rows, node.depth + 1), 0)}px`;
		for (const node of shown) {
			const outer = node.depth < focus.depth;
			const frame = add(area, "div", outer ? "frame above" : "frame",
				node.weight >= focus.weight * LABELLED_SHARE ? node.name : "");

			frame.style.cssText = `top:${ROW_HEIGHT * node.depth}px;` +
				`left:${outer ? 0 : 100 * (node.left - focus.left) / focus.weight}%;` +
				`width:${outer ? 100 : 100 * node.weight / focus.weight}%;` +
				`background:${frameColour(node)}`;
			drawn.set(frame, node);
		}
		reset.disabled = index === 0;
		highlight();
	}

	data.flame.events.forEach((event) => add(choice, "option", "", event.name));
	FRAME_KINDS.forEach(({ name, hue, saturation }) =>
		addKey(byId("frame-kinds"), `hsl(${hue},${saturation}%,75%)`, name));
	choice.onchange = () => {
		nodes = readNodes(data.flame.events[choice.selectedIndex]);
		zoom(nodes[0]);
	};
	search.oninput = highlight;
	reset.onclick = () => zoom(nodes[0]);
	document.onkeydown = (event) => {
		if (event.key === "Escape")
			zoom(nodes[0]);
	};
	area.onclick = (event) => {
		const node = drawn.get(event.target);

		if (node)
			zoom(node);
	};
	area.onmouseover = (event) => {
		const node = drawn.get(event.target);

		if (node)
			byId("frame-readout").textContent = /** @type {HTMLElement} */ (event.target).title = describe(node);
	};
	zoom(nodes[0]);
}

if (data.flame.events.length)
	startFlameGraph();
