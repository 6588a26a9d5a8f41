# SPDX-License-Identifier: GPL-2.0

$(BUILD)/bench/gaps: tools/bench/host/gaps.c
	@mkdir -p $(@D)
	$(CC) $(PERFX_CFLAGS) -O2 -g -fno-omit-frame-pointer $< -o $@

bench-truth-host: $(BUILD)/perfx $(BUILD)/bench/gaps ## compare the bill with the time that a loop loses, on this machine
	tools/bench/host/bill-against-gaps $(BENCH_OPTIONS) $^

.PHONY: bench-truth-host

bench-advice: ## follow each piece of advice in the counted guest, and check its prediction
	tools/bench/advice/predictions-against-truth $(BENCH_OPTIONS)

.PHONY: bench-advice
