# SPDX-License-Identifier: GPL-2.0

bench-record: $(BUILD)/perfx $(BUILD)/workloads/subject ## perfx record against the newest stock perf
	scripts/deps bench
	tools/bench/record $(BUILD)

bench-budget: ## record --budget against the workload's own loss, in the instruction-counted guest
	scripts/vm --icount --smp 1 --timeout 3600 -- tools/bench/budget

bench-budget-short: ## one row of bench-budget
	scripts/vm --icount --smp 1 -- tools/bench/budget 60 'cycles -F 10000 -g, depth 12 '

.PHONY: bench-record bench-budget bench-budget-short
