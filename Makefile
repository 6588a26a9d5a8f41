# SPDX-License-Identifier: GPL-2.0
# Each part of the project keeps its rules in a .mk file beside it. "make help" lists the targets.

BUILD ?= build
CCACHE := $(shell command -v ccache)

# $(call once,VARIABLE,COMMAND): the command's output. It runs at the variable's first use only.
once = $(eval $(1) := $$(shell $(2)))$($(1))

# For a sub-make: use every CPU, unless the caller chose a number of jobs.
PARALLEL = $(if $(findstring -j,$(MAKEFLAGS)),,-j$${JOBS:-$$(nproc)})

all: $(BUILD)/perfx ## build/perfx

include tools/perfx/build.mk
include $(filter-out tools/perfx/build.mk,$(wildcard */*.mk tools/*/*.mk tools/perfx/*/*.mk))

clean: ## remove build/; the kernel cache stays
	rm -rf $(BUILD)

help: ## this list
	@sed -n 's/^\([a-z0-9-]*\):.*## /\1\t/p' $(filter-out %.d,$(MAKEFILE_LIST)) | sort | \
		expand -t 22

.PHONY: all clean help
.DELETE_ON_ERROR:
MAKEFLAGS += --no-builtin-rules
