// SPDX-License-Identifier: GPL-2.0
// The callers of one row, with the figures of `perfx report -g callee`.
/* global add, byId, sum, percent, counted */
/* exported drawCallers */
"use strict";

const BRANCHES_MAX = 30;

/** @typedef {{node: number, weight: number}} Chain The weight of some stacks that pass through a node. */

/**
 * As in analysis/call_tree.c, a row's own samples start from where they fell. Those of its callees
 * start from the outermost of its frames, so that recursion counts once.
 * @param {Profile} profile @param {Row} row @returns {Chain[]}
 */
function chainsOfRow(profile, row) {
	const { stacks } = profile;
	/** @type {Chain[]} */
	const chains = [];
	let outermost = { node: 0, weight: 0 };

	stacks.walk(profile.root, (node) => {
		if (!profile.total[node] || (node !== profile.root && stacks.commands[node] !== row.command))
			return false;
		if (stacks.labels[node] !== row.frame)
			return true;
		if (!outermost.node) {
			outermost = { node, weight: profile.total[node] };
			chains.push(outermost);
		}
		outermost.weight -= profile.self[node];
		chains.push({ node, weight: profile.self[node] });
		return true;
	}, (node) => {
		if (node === outermost.node)
			outermost = { node: 0, weight: 0 };
	});
	return chains.filter((chain) => chain.weight > 0);
}

/** @param {Chain[]} chains @returns {number} */
function weightOfChains(chains) {
	return sum(chains.map((chain) => chain.weight));
}

/** @param {Stacks} stacks @param {Chain[]} chains @returns {Chain[][]} One for each caller, the heaviest first. */
function callersOf(stacks, chains) {
	/** @type {Map<number, Chain[]>} */
	const callers = new Map();

	for (const { node, weight } of chains) {
		const parent = stacks.parents[node];
		const others = callers.get(stacks.labels[parent]) || [];

		// The two outermost nodes are the event and the command.
		if (stacks.depths[parent] > 1) {
			others.push({ node: parent, weight });
			callers.set(stacks.labels[parent], others);
		}
	}
	return [...callers.values()].map((caller) => ({ caller, weight: weightOfChains(caller) }))
		.sort((a, b) => b.weight - a.weight).map(({ caller }) => caller);
}

/** @param {HTMLElement} line @param {Profile} profile @param {Chain[]} chains @returns {void} */
function describeCaller(line, profile, chains) {
	const frame = profile.stacks.frameOf(chains[0].node);

	add(line, "span", "share", percent(profile.percentOf(weightOfChains(chains))));
	line.append(` ${frame.shown}`);
	line.title = `${frame.name || "(no symbol)"} in ${frame.object}`;
}

/**
 * A sole caller goes on the next line. Several are branches, which are filled in as they are opened.
 * @param {HTMLElement} parent @param {Profile} profile @param {Chain[]} chains @returns {void}
 */
function addCallers(parent, profile, chains) {
	let callers = callersOf(profile.stacks, chains);

	for (; callers.length === 1; callers = callersOf(profile.stacks, callers[0]))
		describeCaller(add(parent, "div", "caller"), profile, callers[0]);
	for (const caller of callers.slice(0, BRANCHES_MAX)) {
		const branch = add(parent, "details");

		describeCaller(add(branch, "summary", "caller"), profile, caller);
		branch.addEventListener("click", () => addCallers(add(branch, "div", "branch"), profile, caller),
			{ once: true });
	}
	if (callers.length > BRANCHES_MAX)
		add(parent, "div", "caller note", `${percent(profile.percentOf(weightOfChains(callers.slice(BRANCHES_MAX).flat())))} ` +
			`from ${counted(callers.length - BRANCHES_MAX, "more caller")}`);
}

/** @param {Profile} profile @param {Row} row @returns {void} */
function drawCallers(profile, row) {
	const tree = byId("caller-tree");
	const chains = chainsOfRow(profile, row);
	const missing = row.total - weightOfChains(chains);

	tree.textContent = "";
	byId("callers-note").textContent = "Each line called the one above it. Choose a function in the table." +
		(missing > 0 ? ` Another ${percent(profile.percentOf(missing))} is in stacks too small to fit the page.` : "");
	if (!chains.length)
		return;
	describeCaller(add(tree, "div", "caller first"), profile, chains);
	addCallers(tree, profile, chains);
}
