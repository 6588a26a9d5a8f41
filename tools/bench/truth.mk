# SPDX-License-Identifier: GPL-2.0

TRUTH := tools/bench/truth
TRUTH_PROGRAM = mkdir -p $(@D) && $(CC) -D_GNU_SOURCE -Iinclude/uapi $(PERFX_CFLAGS) -O2 \
	-fno-omit-frame-pointer -Wl,--build-id $(filter %.c,$^) -o $@

TRUTH_COMMON := $(TRUTH)/system.c $(wildcard $(TRUTH)/*.h)

$(BUILD)/bench/truth-workload: $(TRUTH)/workload.c $(TRUTH)/loops.c $(TRUTH_COMMON)
	$(TRUTH_PROGRAM)

$(BUILD)/bench/hook-cost: $(TRUTH)/hook_cost.c $(TRUTH)/loops.c $(TRUTH_COMMON)
	$(TRUTH_PROGRAM)

$(BUILD)/bench/flat-cost: $(TRUTH)/flat_cost.c $(TRUTH)/operations.c $(TRUTH_COMMON)
	$(TRUTH_PROGRAM)

guest-programs: $(addprefix $(BUILD)/bench/,truth-workload hook-cost flat-cost)

# Each part runs, though one before it has missed a target.
run_truth = missed=0; for part in bill-against-truth cost-of-listening listening-is-flat; do \
	$(TRUTH)/$$part $(KERNEL:%=--kernel %) $(1) || missed=1; echo; done; exit $$missed

bench-truth: ## compare the bill with the true slowdown, and cost the hooks, in the counted guest
	@$(call run_truth)

bench-truth-short: ## a few of those scenarios, as a check
	@$(call run_truth,--short)

bench-truth-bpf: ## the same comparison on Debian's two kernels, where BPF measures
	@$(TRUTH)/bill-against-truth --config debian
	@$(TRUTH)/bill-against-truth --config debian --arch x86_64 --kernel 6.1

.PHONY: bench-truth bench-truth-bpf bench-truth-short
