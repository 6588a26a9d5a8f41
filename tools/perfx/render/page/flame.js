// SPDX-License-Identifier: GPL-2.0
// The flame graph, and the search through it.
/* global FRAME_SMALL, add, byId, inputById, addKey, sum, duration, percent, count, counted */
/* exported FlameGraph, matchingFrames */
"use strict";

const ROW_HEIGHT = 19;
const DRAWN_MAX = 4000;
const DRAWN_SHARE = 1 / 1500;
// A narrower frame has no room for a letter, and laying text out is most of the drawing.
const LABELLED_SHARE = 0.01;
// A narrower frame would be all border.
const BORDERED_SHARE = 0.003;
// By the numbers of enum frame_kind.
const FRAME_KINDS = [
	{ name: "command", hue: 218, saturation: 18 },
	{ name: "user", hue: 36, saturation: 92 },
	{ name: "kernel", hue: 205, saturation: 70 },
	{ name: "", hue: 0, saturation: 0 },
];

/** @param {Frame} frame @returns {string} */
function frameColour(frame) {
	const { hue, saturation } = FRAME_KINDS[frame.kind];
	let hash = 0;

	for (let i = 0; i < frame.shown.length; i++)
		hash = (hash * 31 + frame.shown.charCodeAt(i)) % 9973;
	return `hsl(${hue + hash % 21 - 10},${saturation}%,${70 + hash % 11}%)`;
}

/**
 * @param {View} view @param {Stacks} stacks
 * @returns {?boolean[]} Whether each frame's name or object matches; null without a valid search.
 */
function matchingFrames(view, stacks) {
	const text = view.get("search").trim();
	let pattern = /$./;

	if (!text)
		return null;
	try {
		pattern = new RegExp(view.get("regex") ? text : text.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&"), "i");
	} catch (_error) {
		return null;
	}
	// The last frame is the root, "all".
	return stacks.frames.map((frame, i) => frame.kind !== FRAME_SMALL && i < stacks.frames.length - 1 &&
		[frame.name, frame.object].some((name) => name !== "" && pattern.test(name)));
}

class FlameGraph {
	/** @param {View} view @param {Stacks} stacks @param {() => Profile} profile */
	constructor(view, stacks, profile) {
		this.view = view;
		this.stacks = stacks;
		this.profile = profile;
		this.area = byId("frames");
		/** @type {Map<number, HTMLElement>} */
		this.drawn = new Map();
		/** The node that is zoomed to, and the one that the keyboard is on. */
		this.top = this.cursor = 0;
		/** @type {number[]} The matches that are not inside another, the heaviest first. */
		this.matches = [];
		FRAME_KINDS.filter((kind) => kind.name).forEach(({ name, hue, saturation }) =>
			addKey(byId("frame-kinds"), `hsl(${hue},${saturation}%,75%)`, name));
		this.listenToGraph();
		this.listenToSearch();
		view.watch(["time", "cpus", "event", "zoom"], () => this.draw());
		view.watch(["time", "cpus", "event", "zoom", "search", "regex"], () => this.drawMatches());
	}

	/** @returns {void} */
	listenToGraph() {
		/** @type {(event: Event) => number} */
		const nodeAt = (event) => Number(/** @type {HTMLElement} */ (event.target).dataset.node);

		byId("reset").onclick = () => {
			this.zoom(this.profile().root);
			this.area.focus();
		};
		this.area.onclick = (event) => nodeAt(event) && this.zoom(nodeAt(event));
		this.area.onmousemove = (event) => {
			if (nodeAt(event))
				byId("frame-readout").textContent =
					/** @type {HTMLElement} */ (event.target).title = this.describe(nodeAt(event));
		};
		this.area.onfocus = () => byId("frame-readout").textContent = this.describe(this.cursor);
		this.area.onkeydown = (event) => {
			if (event.altKey || event.metaKey)
				return;
			if (event.key.startsWith("Arrow"))
				this.moveTo(this.neighbour(event.key) || this.cursor);
			else if (event.key === "Enter" || event.key === " ")
				this.zoom(this.cursor);
			else if (event.key === "Escape")
				this.zoom(this.profile().root);
			else
				return;
			event.preventDefault();
		};
	}

	/** @returns {void} */
	listenToSearch() {
		const [search, regex] = [inputById("search"), inputById("regex")];

		search.oninput = () => this.view.change({ search: search.value }, true);
		regex.onchange = () => this.view.change({ regex: regex.checked ? "1" : "" }, true);
		search.onkeydown = (event) => {
			if (event.key === "Enter")
				this.step(event.shiftKey ? -1 : 1);
		};
		byId("next").onclick = () => this.step(1);
		byId("previous").onclick = () => this.step(-1);
		document.addEventListener("keydown", (event) => {
			if (event.key === "/" && !(event.target instanceof HTMLInputElement)) {
				event.preventDefault();
				search.select();
				search.focus();
			}
		});
		this.view.watch(["search", "regex"], () => {
			search.value = this.view.get("search");
			regex.checked = this.view.get("regex") !== "";
		});
	}

	/** @param {number} node @returns {void} */
	zoom(node) {
		this.view.change({ zoom: node === this.profile().root ? "" : String(node) });
		this.moveTo(node);
	}

	/** @param {number} direction @returns {void} */
	step(direction) {
		const { length } = this.matches;
		const at = this.matches.indexOf(this.top);

		if (length)
			this.zoom(this.matches[(at < 0 && direction < 0 ? length - 1 : at + direction + length) % length]);
	}

	/** @param {number} node @returns {number[]} Those that have weight, by name. */
	calleesOf(node) {
		const { stacks } = this;
		const { drawn } = this.profile();

		return stacks.childrenOf(node).filter((child) => drawn[child]).sort((a, b) => {
			const [left, right] = [stacks.frameOf(a).shown, stacks.frameOf(b).shown];

			return Number(left > right) - Number(left < right);
		});
	}

	/** @param {string} key @returns {number|undefined} */
	neighbour(key) {
		const { drawn, root } = this.profile();
		const parent = this.stacks.parents[this.cursor];

		if (key === "ArrowDown")
			return this.calleesOf(this.cursor).sort((a, b) => drawn[b] - drawn[a])[0];
		if (key === "ArrowUp" || this.cursor === root)
			return parent;
		const siblings = this.calleesOf(parent);

		return siblings[siblings.indexOf(this.cursor) + (key === "ArrowRight" ? 1 : -1)];
	}

	/**
	 * Zooms as little as it takes to show the node.
	 * @param {number} node @returns {void}
	 */
	moveTo(node) {
		for (const top of [this.stacks.parents[node], node]) {
			if (!this.drawn.has(node))
				this.view.change({ zoom: String(top) }, true);
		}
		this.cursor = node;
		this.drawn.forEach((element, drawn) => element.classList.toggle("current", drawn === node));
		this.drawn.forEach((element, drawn) => drawn === node && element.scrollIntoView({ block: "nearest" }));
		byId("frame-readout").textContent = this.describe(node);
	}

	/** @param {number} node @returns {string} */
	describe(node) {
		const profile = this.profile();
		const { name, object } = this.stacks.frameOf(node);

		return `${name || "(no symbol)"}${object && ` in ${object}`}: ${profile.oneIn > 1 ? "about " : ""}` +
			`${percent(profile.percentOf(profile.drawn[node]))}, ` +
			(profile.event.countsTime ? `${duration(profile.drawn[node])}, ` : "") +
			counted(profile.drawnSamples[node], "sample");
	}

	/** @returns {number[]} The path from the root to the chosen node; just the root if that is not here. */
	zoomedPath() {
		const { root, drawn } = this.profile();
		const path = [];

		for (let node = Number(this.view.get("zoom")); node > 0 && drawn[node]; node = this.stacks.parents[node])
			path.push(node);
		return path[path.length - 1] === root ? path.reverse() : [root];
	}

	/** @param {number} node @param {number} left @param {number} width Both are shares. @returns {HTMLElement} */
	addFrame(node, left, width) {
		const frame = this.stacks.frameOf(node);
		const element = add(this.area, "div", width < BORDERED_SHARE ? "frame thin" : "frame",
			width >= LABELLED_SHARE ? frame.shown : "");

		element.dataset.node = String(node);
		element.style.cssText = `top:${ROW_HEIGHT * this.stacks.depths[node]}px;left:${100 * left}%;` +
			`width:${100 * width}%;background:${frameColour(frame)}`;
		this.drawn.set(node, element);
		return element;
	}

	/** @returns {void} */
	draw() {
		const { drawn, root } = this.profile();
		const path = this.zoomedPath();
		const top = path[path.length - 1];
		const within = drawn[top] ? [{ node: top, left: 0 }] : [];

		for (const { node, left } of within) {
			let offset = left;

			for (const callee of this.calleesOf(node)) {
				if (drawn[callee] >= drawn[top] * DRAWN_SHARE)
					within.push({ node: callee, left: offset });
				offset += drawn[callee];
			}
		}
		this.top = this.cursor = top;
		this.area.textContent = "";
		this.area.hidden = !within.length;
		this.drawn.clear();
		const spacer = add(this.area, "div");

		path.slice(0, -1).forEach((node) => this.addFrame(node, 0, 1).classList.add("above"));
		// The sort is stable and callers were listed first, so no frame is drawn without its caller.
		for (const { node, left } of within.sort((a, b) => drawn[b.node] - drawn[a.node]).slice(0, DRAWN_MAX))
			this.addFrame(node, left / drawn[top], drawn[node] / drawn[top]);
		spacer.style.height =
			`${ROW_HEIGHT * (1 + Math.max(0, ...[...this.drawn.keys()].map((node) => this.stacks.depths[node])))}px`;
		this.drawn.forEach((element, node) => element.classList.toggle("current", node === top));
		inputById("reset").disabled = top === root;
		byId("frame-readout").textContent = within.length ? this.describe(top) : "";
	}

	/** @returns {void} */
	drawMatches() {
		const { stacks, view } = this;
		const profile = this.profile();
		const matching = matchingFrames(view, stacks);

		this.matches = [];
		stacks.walk(profile.root, (node) => {
			if (!matching || !profile.drawn[node])
				return false;
			if (matching[stacks.labels[node]])
				this.matches.push(node);
			return !matching[stacks.labels[node]];
		});
		this.matches.sort((a, b) => profile.drawn[b] - profile.drawn[a]);
		this.drawn.forEach((element, node) =>
			element.classList.toggle("match", matching !== null && matching[stacks.labels[node]]));
		inputById("next").disabled = inputById("previous").disabled = !this.matches.length;
		byId("matched").textContent = matching ? this.describeMatches()
			: view.get("search").trim() && "That is not a regular expression.";
	}

	/** @returns {string} */
	describeMatches() {
		const profile = this.profile();
		const at = this.matches.indexOf(this.top);
		const share = percent(profile.percentOf(sum(this.matches.map((node) => profile.drawn[node]))));

		if (!this.matches.length)
			return "No match";
		return `${profile.cutShort ? "At least " : ""}${share} in ${counted(this.matches.length, "place")}` +
			(at < 0 ? "" : `; this is number ${count(at + 1)}`);
	}
}
