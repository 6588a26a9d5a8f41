# SPDX-License-Identifier: GPL-2.0
# Reads "run, case, time, operations, events served", each per turn, and prints a Markdown table.

BEGIN {
	IDLE_BUDGET = 10
	NMI_BUDGET = 150
	OTHER_BUDGET = 200
	# What charging each event may add.
	ATTRIBUTION_BUDGET = 40
	SERVED_BUDGET = 15
	# At 4 kHz, 0.15% of a CPU.
	SAMPLE_BUDGET = 375
}

{
	time[$1, $2] = $3
	served[$1, $2] = $5
}

$1 == "one-listen" && $2 != "4kHz" {
	cases[++nr_cases] = $2
	operations[$2] = $4
}

function budget_of(name, run,    budget) {
	budget = OTHER_BUDGET + ATTRIBUTION_BUDGET + SERVED_BUDGET * served[run, name] / operations[name]
	return name ~ /^nmi/ ? budget - (OTHER_BUDGET - NMI_BUDGET) / operations[name] : budget
}

function added(name, run, baseline, budget, what,    cost) {
	if (!((run, name) in time) || !((baseline, name) in time))
		return "not run"
	cost = (time[run, name] - time[baseline, name]) / operations[name]
	if (cost > budget)
		missed = missed (missed ? ", " : "missed: ") what
	return sprintf("%.0f", cost)
}

END {
	print "| Work | Nobody listening | Listening | With 8 CPUs | With 100 events | Budget | Targets |"
	print "|---|--:|--:|--:|--:|--:|---|"
	for (i = 1; i <= nr_cases; i++) {
		name = cases[i]
		missed = ""
		budget = budget_of(name, "one-listen")
		idle = added(name, "one-quiet", "stock-quiet", IDLE_BUDGET, "nobody listening")
		one = added(name, "one-listen", "one-quiet", budget, "listening")
		cpus = added(name, "cpus-listen", "cpus-quiet", budget_of(name, "cpus-listen"), "8 CPUs")
		events = added(name, "events-listen", "events-quiet", budget, "100 events")
		printf "| %s | %s | %s | %s | %s | %.0f | %s |\n", name, idle, one, cpus, events,
			budget, missed ? missed : "met"
	}
	if (("one-listen", "4kHz") in time) {
		sample = time["one-listen", "4kHz"] - time["one-quiet", "4kHz"]
		printf "\nListening at 4 kHz with call chains takes %.3f%% of the CPU (%s).\n",
			sample * 4000 / 1e7, (sample > SAMPLE_BUDGET ? "missed" : "met")
	}
}
