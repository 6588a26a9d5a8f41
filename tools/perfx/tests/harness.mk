# SPDX-License-Identifier: GPL-2.0

$(BUILD)/checked/perfx: tools/perfx/tests/checked_perfx.c
	@mkdir -p $(@D)
	$(CC) -D_GNU_SOURCE $(PERFX_CFLAGS) -O2 $< -o $@

workloads: $(BUILD)/checked/perfx

test-broken-perfx: ## check that the bats tests fail with a silent perfx, and with one that crashes
	@tools/tests/broken-perfx

.PHONY: test-broken-perfx
