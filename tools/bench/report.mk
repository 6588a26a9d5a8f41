# SPDX-License-Identifier: GPL-2.0

$(BUILD)/bench/calls: tools/bench/report/calls.c
	@mkdir -p $(@D)
	$(CC) $(PERFX_CFLAGS) $< $(WORKLOAD_FLAGS) -o $@

bench-report: $(BUILD)/perfx $(BUILD)/bench/calls ## report's time and memory against the newest stock perf
	@scripts/deps test bench
	@tools/bench/report/many-files $^
	@tools/bench/report/against-perf $^ $(BUILD)/bench/report

.PHONY: bench-report
