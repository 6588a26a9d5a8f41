// SPDX-License-Identifier: GPL-2.0
// The cost by CPU, slot and part, and its sums over a selection. Nothing here draws.
/* global sum, range */
/* exported Costs */
"use strict";

/**
 * As render/charts.c writes it. A track's series are the parts, and then the four of enum
 * bill_series. `wording` is as "about FIGURE".
 * @typedef {{name: string, meaning: string, known: boolean}} Part
 * @typedef {{beginNs: number, slotNs: number, lengthNs: number, slots: number, ofCpus: boolean,
 *     source: string, lowerBound: boolean, wording: string, parts: Part[], stalls: number[],
 *     tracks: {cpus: number[], series: (?number[])[]}[]}} CostData
 *
 * A track is one CPU or, on a very large machine, several. CPU -1 is "unknown".
 * @typedef {{cpus: number[], series: (?number[])[]}} Track
 *
 * The slots from `from` up to `until`, on some tracks or, with null, on all.
 * @typedef {{from: number, until: number, tracks: ?Track[]}} Cut
 */

class Costs {
	/** @param {CostData} data @param {Cells[]} samples */
	constructor(data, samples) {
		const parts = data.parts.length;

		this.data = data;
		/** The series that are not kinds. `unfiltered` also counts the samples of other tasks. */
		this.series = {
			estimated: parts - 2, recorder: parts - 1, scope: parts, lost: parts + 1,
			throttles: parts + 2, priced: parts + 3, samples: parts + 4, unfiltered: parts + 5,
		};
		/** @type {Track[]} */
		this.tracks = data.tracks;
		/** @type {Map<number, Track>} */
		this.trackOfCpu = new Map();
		this.tracks.forEach((track) => track.cpus.forEach((cpu) => this.trackOfCpu.set(cpu, track)));
		samples.forEach((cells) => this.addSamples(cells));
		this.tracks.sort((a, b) => a.cpus[0] - b.cpus[0]);
		this.samplesHaveCpus = samples.every((cells) => !cells.cpus.includes(-1));
		this.isKnown = data.parts.some((part) => part.known);
		if (data.source === "none" && samples.every((cells) => cells.oneIn === 1))
			this.tracks.forEach((track) => this.moveEstimateToSamples(track));
		/** The CPUs that can be picked. The recorder may have run on others. */
		this.rows = this.tracks.filter((track) => track.cpus[0] >= 0 &&
			track.series.some((values, index) => values && index !== this.series.recorder));
	}

	/** @param {Cells} cells @returns {void} */
	addSamples(cells) {
		cells.cpus.forEach((cpu, i) => {
			let track = this.trackOfCpu.get(cpu);

			if (!track) {
				track = { cpus: [cpu], series: [] };
				this.trackOfCpu.set(cpu, track);
				this.tracks.push(track);
			}
			for (const series of [this.series.unfiltered, ...cells.nodes[i] ? [this.series.samples] : []]) {
				const counts = track.series[series] || new Array(this.data.slots).fill(0);

				counts[cells.slots[i]] += cells.samples[i] * cells.oneIn;
				track.series[series] = counts;
			}
		});
	}

	/**
	 * With nothing measured, the estimate is mostly the samples' price. perfx counts them only now
	 * and then, so their own times say better when it was paid. `--time` goes by them too. Each slot
	 * keeps its own price, since a deep stack costs more than a shallow one.
	 * @param {Track} track @returns {void}
	 */
	moveEstimateToSamples(track) {
		const estimate = track.series[this.series.estimated];
		const [samples, priced] = [this.series.unfiltered, this.series.priced]
			.map((series) => this.perSlot(series, this.samplesHaveCpus ? [track] : null));

		if (!estimate || !track.series[this.series.priced])
			return;
		const moved = estimate.map((ns, slot) => priced[slot] ? ns * 1000 * samples[slot] / priced[slot] : ns);
		const scale = sum(estimate) / sum(moved);

		if (Number.isFinite(scale))
			track.series[this.series.estimated] = moved.map((ns) => ns * scale);
	}

	/** @param {number} series @param {?Track[]} tracks @returns {number[]} Their sum in each slot. */
	perSlot(series, tracks) {
		const sums = new Array(this.data.slots).fill(0);

		for (const track of tracks || this.tracks)
			(track.series[series] || []).forEach((value, slot) => sums[slot] += value);
		return sums;
	}

	/** @param {number} series @param {Cut} cut @returns {number} */
	sumOf(series, cut) {
		return sum((cut.tracks || this.tracks)
			.map((track) => sum((track.series[series] || []).slice(cut.from, cut.until))));
	}

	/**
	 * The percentage is defined as in ledger/cost.c. Without the kernel series a workload's CPU
	 * time is read only once a second, so that of a span is not known here.
	 * @param {Cut} cut
	 * @returns {{parts: number[], stalls: number, total: number, denominator: number}}
	 */
	bill(cut) {
		const { parts, ofCpus, source, slots } = this.data;
		const times = range(0, parts.length).map((part) => this.sumOf(part, cut));
		const stalls = sum(times) - times[this.series.recorder];
		const denominator = this.sumOf(this.series.scope, cut) - (ofCpus ? 0 : stalls);
		const isSure = ofCpus || source === "series" || cut.until - cut.from === slots;

		return {
			parts: times, stalls, total: this.isKnown ? sum(times) : NaN,
			denominator: isSure && denominator > 0 ? denominator : NaN,
		};
	}

	/** @param {number} slot @returns {number} When it starts, in nanoseconds since the run did. */
	startOf(slot) {
		return this.data.beginNs + Math.min(slot * this.data.slotNs, this.data.lengthNs);
	}
}
