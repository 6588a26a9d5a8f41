// SPDX-License-Identifier: GPL-2.0
// What the reader has chosen. It lives in the address's fragment and nowhere else, so that Back,
// a reload and a shared link all bring back a page whose controls and charts agree.
/* exported View */
"use strict";

/**
 * Each is "" unless it is chosen. `time` and `cpus` are as in "1.5,2" and "0-3,8", `event` is an
 * index, `zoom` a node, and `row` the key of a function's row.
 * @typedef {"time"|"cpus"|"event"|"zoom"|"search"|"regex"|"sort"|"row"} Choice
 */

class View {
	constructor() {
		this.choices = new URLSearchParams(location.hash.slice(1));
		/** @type {{names: Choice[], draw: () => void, seen: ?string}[]} */
		this.watchers = [];
		window.addEventListener("popstate", () => {
			this.choices = new URLSearchParams(location.hash.slice(1));
			this.redraw();
		});
	}

	/** @param {Choice} name @returns {string} */
	get(name) {
		return this.choices.get(name) || "";
	}

	/**
	 * @param {Partial<Record<Choice, string>>} changes
	 * @param {boolean} [isMinor] It is a keystroke, which Back should not have to undo by itself.
	 * @returns {void}
	 */
	change(changes, isMinor = false) {
		const before = this.choices.toString();

		for (const [name, value] of Object.entries(changes)) {
			if (value)
				this.choices.set(name, value);
			else
				this.choices.delete(name);
		}
		this.redraw();
		if (this.choices.toString() !== before)
			history[isMinor ? "replaceState" : "pushState"](null, "", `#${this.choices}`);
	}

	/**
	 * Has `draw` called whenever one of `names` changes, after those that were added before it.
	 * @param {Choice[]} names @param {() => void} draw @returns {void}
	 */
	watch(names, draw) {
		this.watchers.push({ names, draw, seen: null });
	}

	/** @returns {void} */
	redraw() {
		for (const watcher of this.watchers) {
			const now = JSON.stringify(watcher.names.map((name) => this.get(name)));

			if (now !== watcher.seen)
				watcher.draw();
			watcher.seen = now;
		}
	}
}
