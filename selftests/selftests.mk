# SPDX-License-Identifier: GPL-2.0
# The project's targets for this folder. The kernel's own build uses the Makefile alone.

STRESS_SEED ?= 1
STRESS_SECONDS ?= 1800
# Options of scripts/vm, for another guest than the arm64 debug kernel.
STRESS_GUEST ?=

selftests: ## build/selftests/, for selftests/run on this machine
	+@$(MAKE) --no-print-directory -C selftests CC="$(CC)" KERNEL_SRC="$(KERNEL_TREE)" \
		OUTPUT="$(abspath $(BUILD))/selftests"

guest-programs: selftests

stress: ## race listeners on the debug kernel for 30 minutes; STRESS_SEED=, STRESS_SECONDS=
	@selftests/run-stress $(STRESS_SECONDS) $(STRESS_SEED) on $(STRESS_GUEST)

stress-short: ## the same for 30 seconds, without kmemleak
	@selftests/run-stress 30 $(STRESS_SEED) off $(STRESS_GUEST)

test-core: ## build a kernel with the series' core alone, and run its kselftests
	@selftests/run-core

knockout: ## take out each of the kernel's hooks in turn, and see a kselftest fail
	@selftests/knockout

.PHONY: test-core selftests stress stress-short knockout
