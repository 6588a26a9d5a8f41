# SPDX-License-Identifier: GPL-2.0

bench-advice: ## follow each piece of advice in the counted guest, and check its prediction
	tools/bench/advice/predictions-against-truth $(BENCH_OPTIONS)

.PHONY: bench-advice
