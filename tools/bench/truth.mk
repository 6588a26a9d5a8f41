# SPDX-License-Identifier: GPL-2.0

KERNEL ?= 6.12
TRUTH := tools/bench/truth
TRUTH_PROGRAM = mkdir -p $(@D) && $(CC) -D_GNU_SOURCE -Iinclude/uapi $(PERFX_CFLAGS) -O2 \
	-fno-omit-frame-pointer -Wl,--build-id $(filter %.c,$^) -o $@

$(BUILD)/bench/truth-workload: $(TRUTH)/workload.c $(TRUTH)/loops.c $(TRUTH)/loops.h
	$(TRUTH_PROGRAM)

$(BUILD)/bench/hook-cost: $(TRUTH)/hook_cost.c $(TRUTH)/loops.c $(TRUTH)/loops.h
	$(TRUTH_PROGRAM)

guest-programs: $(BUILD)/bench/truth-workload $(BUILD)/bench/hook-cost

bench-truth: ## compare the bill with the true slowdown, and cost the hooks, in the counted guest
	$(TRUTH)/bill-against-truth --kernel $(KERNEL)
	$(TRUTH)/cost-of-listening --kernel $(KERNEL)

bench-truth-short: ## a few of those scenarios, as a check
	$(TRUTH)/bill-against-truth --short
	$(TRUTH)/cost-of-listening --short

.PHONY: bench-truth bench-truth-short
