# SPDX-License-Identifier: GPL-2.0

# What the host's bats tests need built. Give it a prerequisite to add a program.
host-programs: $(BUILD)/perfx workloads

test: ## perfx's tests on the host and in a guest, and the kselftests; TESTS= chooses others
	@scripts/test $(TESTS)

test-all: ## lint, and every kernel, architecture and configuration
	@scripts/matrix all

picture: ## make the README's picture of the HTML page again
	@scripts/picture

demo: ## build, boot, record and report
	@scripts/demo

bench: ## the speed of report and record against the newest stock perf
	@$(MAKE) --no-print-directory bench-report
	@$(MAKE) --no-print-directory bench-record

.PHONY: host-programs test test-all demo picture bench
