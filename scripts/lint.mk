# SPDX-License-Identifier: GPL-2.0
# One stamp for each file, so that only what changed is checked again. FILES='a.c b.sh' narrows it.

FILES ?= $(shell find $(wildcard .ci examples include kernel-patches packaging scripts selftests \
	tools) -type f)
LINT := $(BUILD)/lint
SHELL_FILES = $(shell grep -lsIE '^(\#! */.*[/ ](sh|bash|bats)|\# shellcheck shell=.*)$$' $(FILES)) \
	$(filter %.bats %.bash %.sh,$(FILES))
# The UAPI header is the kernel's: checkpatch sees it in the series.
C_FILES = $(filter-out include/uapi/%,$(filter %.c %.h,$(FILES)))

LINT_FLAGS = $(PERFX_CPPFLAGS) $(PERFX_CFLAGS)
$(LINT)/selftests/%: LINT_FLAGS = -D_GNU_SOURCE -std=gnu11 -Wall -Wextra -Iinclude/uapi \
	-isystem $(KERNEL_TREE)/tools/testing/selftests

$(LINT)/%.c.ok: %.c .clang-format .clang-tidy
	@echo "lint $<" && mkdir -p $(@D)
	@clang-format --dry-run -Werror $<
	@$(CC) $(LINT_FLAGS) -O2 -Werror -MMD -MP -MT $@ -MF $(@:.ok=.d) -S $< -o /dev/null
	@clang-tidy --quiet $< -- $(LINT_FLAGS) >$@ 2>&1 || { grep -v ' generated\.$$' $@; exit 1; }

# A BPF helper is a number cast to a pointer, and libbpf's macros make reserved names.
NOT_FOR_BPF := -performance-no-int-to-ptr,-bugprone-reserved-identifier
$(LINT)/%.bpf.c.ok: %.bpf.c $(wildcard tools/perfx/probes/kernel/*.h) .clang-format .clang-tidy
	@echo "lint $<" && mkdir -p $(@D)
	@clang-format --dry-run -Werror $<
	@$(CLANG) $(BPF_CFLAGS) -O2 -g -Werror -fsyntax-only $<
	@clang-tidy --quiet --checks=$(NOT_FOR_BPF) $< -- $(BPF_CFLAGS) -g >$@ 2>&1 || \
		{ grep -v ' generated\.$$' $@; exit 1; }

$(LINT)/%.h.ok: %.h .clang-format
	@clang-format --dry-run -Werror $<
	@mkdir -p $(@D) && touch $@

$(LINT)/%.patch.ok: %.patch scripts/checkpatch
	@echo "lint $<" && scripts/checkpatch $<
	@mkdir -p $(@D) && touch $@

# These checks are about the kernel's own headers and idioms, or trip over the harness's macros.
NOT_FOR_SELFTESTS := PREFER_DEFINED_ATTRIBUTE_MACRO,VOLATILE,CAMELCASE,ARCH_DEFINES,COMPLEX_MACRO
$(LINT)/posting.ok: $(shell find selftests -type f) scripts/prepare-posting scripts/checkpatch
	@echo "lint the selftests as a patch" && rm -rf $(LINT)/posting
	@scripts/prepare-posting $(LINT)/posting >/dev/null
	@ALSO_IGNORE=$(NOT_FOR_SELFTESTS),MACRO_WITH_FLOW_CONTROL \
		scripts/checkpatch $(LINT)/posting/*-selftests-*.patch
	@touch $@

$(LINT)/%.shell-ok: % $(wildcard scripts/lib/*.sh)
	@echo "lint $<" && shellcheck $<
	@mkdir -p $(@D) && touch $@

lint: ## -Werror, clang-format, clang-tidy, shellcheck and checkpatch; FILES= narrows it
	@scripts/deps build bpf lint
	@$(MAKE) -sk $(PARALLEL) -Otarget lint-files LINTING=yes

ifdef LINTING
lint-files: $(patsubst %,$(LINT)/%.ok,$(C_FILES) $(filter %.patch,$(FILES))) \
	$(SHELL_FILES:%=$(LINT)/%.shell-ok) $(if $(filter selftests/%,$(FILES)),$(LINT)/posting.ok)

-include $(wildcard $(C_FILES:%=$(LINT)/%.d))
endif

format: ## lay out the C files as lint wants them; FILES= narrows it
	clang-format -i $(C_FILES)

.PHONY: lint lint-files format
