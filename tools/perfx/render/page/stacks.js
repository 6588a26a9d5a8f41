// SPDX-License-Identifier: GPL-2.0
// The tree of stacks, its weights within a selection, and the rows that they add up to. Nothing
// here draws.
/* exported FRAME_COMMAND, FRAME_SMALL, Stacks, Profile */
"use strict";

/**
 * As render/flame.c writes them.
 * @typedef {{name: string, period: number, hasStacks: boolean, countsTime: boolean}} SampledEvent
 * @typedef {{frames: [string, string, number, boolean][], events: SampledEvent[], relative: boolean,
 *     distancesToParent: number[], labels: number[], periods: number[], samples: number[],
 *     rows?: number[]}} StackData
 * @typedef {{oneIn: number, slots: number[], cpus: number[], nodes: number[], periods: number[],
 *     samples: number[]}} Cells
 *
 * `shown` is the name, or the object's if the address has no symbol.
 * @typedef {{name: string, shown: string, object: string, kind: number, filteredOut: boolean}} Frame
 *
 * One function of one command. Both are indexes of frames.
 * @typedef {{key: string, command: number, frame: number, self: number, total: number,
 *     samples: number}} Row
 */

// These are in enum frame_kind.
const FRAME_COMMAND = 0;
const FRAME_SMALL = 3;
const NUMBERS_PER_ROW = 6;

/** A node is an index. Its parent's is lower, and the children of node 0 stand for the events. */
class Stacks {
	/** @param {StackData} data @param {Cells[]} cells */
	constructor(data, cells) {
		this.data = data;
		this.cells = cells;
		/** @type {Frame[]} */
		this.frames = data.frames.map(([name, object, kind, filteredOut]) =>
			({ name, shown: name || object, object, kind, filteredOut }));
		this.parents = data.distancesToParent.map((distance, node) => node - distance);
		this.labels = data.labels.slice();
		this.depths = this.parents.map(() => 0);
		/** The label of each node's command. */
		this.commands = data.labels.slice();
		/** @type {(number[]|undefined)[]} */
		this.children = new Array(this.parents.length);
		this.frames.push({ name: "all", shown: "all", object: "", kind: FRAME_COMMAND, filteredOut: false });
		for (let node = 1; node < this.parents.length; node++)
			this.link(node, this.parents[node]);
		this.roots = this.childrenOf(0).slice().sort((a, b) => data.labels[a] - data.labels[b]);
		this.roots.forEach((root) => this.labels[root] = this.frames.length - 1);
	}

	/** @param {number} node @param {number} parent @returns {void} */
	link(node, parent) {
		(this.children[parent] = this.children[parent] || []).push(node);
		this.depths[node] = parent && this.depths[parent] + 1;
		if (this.depths[node] > 1)
			this.commands[node] = this.commands[parent];
	}

	/** @param {number} node @returns {number[]} */
	childrenOf(node) {
		return this.children[node] || [];
	}

	/** @param {number} node @returns {Frame} */
	frameOf(node) {
		return this.frames[this.labels[node]];
	}

	/**
	 * Visits the nodes from `top` down, parents first. It skips the children where `enter` gives false.
	 * @param {number} top @param {(node: number) => boolean} enter
	 * @param {(node: number) => void} [leave] Called after the children, if they were entered.
	 * @returns {void}
	 */
	walk(top, enter, leave = () => {}) {
		const pending = [top];

		for (let node = pending.pop(); node !== undefined; node = pending.pop()) {
			if (node < 0) {
				leave(-node);
			} else if (enter(node)) {
				pending.push(-node);
				this.childrenOf(node).forEach((child) => pending.push(child));
			}
		}
	}
}

/** The weights of one event's stacks. */
class Profile {
	/**
	 * @param {Stacks} stacks @param {number} root
	 * @param {?(slot: number, cpu: number) => boolean} isSelected With null, all samples count.
	 */
	constructor(stacks, root, isSelected) {
		const size = stacks.parents.length;

		this.stacks = stacks;
		this.root = root;
		this.index = stacks.data.labels[root];
		this.event = stacks.data.events[this.index];
		this.isNarrowed = isSelected !== null;
		/** Each of the samples that were summed stands for this many. */
		this.oneIn = isSelected ? stacks.cells[this.index].oneIn : 1;
		this.self = new Float64Array(size);
		this.selfSamples = new Float64Array(size);
		/** What counts as 100%. As in the report, that includes the tasks that are filtered out. */
		this.whole = isSelected ? this.addSelected(isSelected) : this.addAll();
		/** With callees. `drawn` and its samples leave out the stacks that -d or -S does. */
		this.total = this.self.slice();
		this.drawn = new Float64Array(size);
		this.drawnSamples = new Float64Array(size);
		/** The weight of the stacks that lack frames, because those did not fit the page. */
		this.cutShort = 0;
		for (let node = size - 1; node >= root; node--)
			this.addToParent(node);
		if (stacks.data.relative || !this.event.period)
			this.whole = this.drawn[root];
	}

	/** @returns {number} The whole weight. */
	addAll() {
		const { periods, samples } = this.stacks.data;

		this.stacks.walk(this.root, (node) => {
			this.self[node] = this.event.period ? periods[node] : samples[node];
			this.selfSamples[node] = samples[node];
			return true;
		});
		return this.event.period;
	}

	/** @param {(slot: number, cpu: number) => boolean} isSelected @returns {number} The whole weight. */
	addSelected(isSelected) {
		const { slots, cpus, nodes, periods, samples } = this.stacks.cells[this.index];
		let whole = 0;

		nodes.forEach((node, i) => {
			const weight = (this.event.period ? periods[i] : samples[i]) * this.oneIn;

			if (!isSelected(slots[i], cpus[i]))
				return;
			this.self[node] += weight;
			this.selfSamples[node] += samples[i] * this.oneIn;
			whole += weight;
		});
		return whole;
	}

	/** @param {number} node @returns {void} */
	addToParent(node) {
		const parent = this.stacks.parents[node];

		if (this.selfSamples[node] && !this.stacks.frameOf(node).filteredOut) {
			this.drawn[node] += this.self[node];
			this.drawnSamples[node] += this.selfSamples[node];
			this.cutShort += this.stacks.frameOf(node).kind === FRAME_SMALL ? this.self[node] : 0;
		}
		this.total[parent] += this.total[node];
		this.drawn[parent] += this.drawn[node];
		this.drawnSamples[parent] += this.drawnSamples[node];
	}

	/** @param {number} weight @returns {number} */
	percentOf(weight) {
		return 100 * weight / this.whole;
	}

	/** @returns {Row[]} As `perfx report` has them, in no order. */
	rows() {
		const listed = this.isNarrowed ? undefined : this.stacks.data.rows;
		const rows = (listed ? this.listedRows(listed) : this.summedRows())
			.filter((row) => !this.stacks.frames[row.frame].filteredOut);

		// Without call chains, the only callers are the functions that hold inlined code.
		return this.event.hasStacks ? rows
			: rows.filter((row) => row.samples).map((row) => ({ ...row, total: row.self }));
	}

	/** @param {number[]} numbers @returns {Row[]} */
	listedRows(numbers) {
		const rows = [];

		for (let at = 0; at < numbers.length; at += NUMBERS_PER_ROW) {
			const [event, command, frame, self, total, samples] = numbers.slice(at, at + NUMBERS_PER_ROW);

			if (event === this.index)
				rows.push({ key: `${command}.${frame}`, command, frame, self, total, samples });
		}
		return rows;
	}

	/** @returns {Row[]} */
	summedRows() {
		const { stacks } = this;
		const timesOnPath = new Uint32Array(stacks.frames.length);
		/** @type {Map<number, Row>} */
		const rows = new Map();

		stacks.walk(this.root, (node) => {
			const [command, frame] = [stacks.commands[node], stacks.labels[node]];
			const id = command * stacks.frames.length + frame;

			if (!this.total[node])
				return false;
			// A stack counts once for a row, however often it recurses through it.
			const isOutermost = !timesOnPath[frame]++;

			if (stacks.frames[frame].kind !== FRAME_COMMAND) {
				const row = rows.get(id) ||
					{ key: `${command}.${frame}`, command, frame, self: 0, total: 0, samples: 0 };

				row.self += this.self[node];
				row.samples += this.selfSamples[node];
				row.total += isOutermost ? this.total[node] : 0;
				rows.set(id, row);
			}
			return true;
		}, (node) => timesOnPath[stacks.labels[node]]--);
		return [...rows.values()];
	}
}
