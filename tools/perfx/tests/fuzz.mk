# SPDX-License-Identifier: GPL-2.0
# Each tests/fuzz/NAME_fuzz.c is a libFuzzer harness, with seeds in tests/fuzz/NAME_seeds/ and, if
# it has one, a dictionary in tests/fuzz/NAME.dict. "make fuzz-NAME FUZZ_SECONDS=1200" runs one.

FUZZ := tools/perfx/tests/fuzz
FUZZERS := $(patsubst $(FUZZ)/%_fuzz.c,%,$(wildcard $(FUZZ)/*_fuzz.c))
FUZZ_BUILD := build/fuzz
FUZZ_SECONDS ?= 5
FUZZ_CFLAGS := -O1 -gline-tables-only -fno-omit-frame-pointer \
	-fsanitize=fuzzer-no-link,address,undefined -fno-sanitize-recover=all
# Findings, and the inputs that a run has learnt, stay in $(FUZZ_BUILD)/NAME.work.
FUZZ_OPTIONS = -seed=1 -max_total_time=$(FUZZ_SECONDS) -timeout=60 -rss_limit_mb=2048 \
	-print_final_stats=1 -artifact_prefix=$(FUZZ_BUILD)/$*.work/ \
	$(addprefix -dict=,$(wildcard $(FUZZ)/$*.dict))
FUZZ_SEEDS = $(wildcard $(FUZZ)/$*_seeds)
fuzz-reader: FUZZ_SEEDS += tools/perfx/tests/recordings

$(BUILD)/%_fuzz: $(call objects,$(FUZZ)/%_fuzz.c) $(BUILD)/core.a
	$(CC) $(CFLAGS) -fsanitize=fuzzer $(LDFLAGS) $^ $(PERFX_LIBS) -o $@

fuzzers:
	@scripts/deps fuzz
	+@$(MAKE) -s $(PARALLEL) BUILD=$(FUZZ_BUILD) CC="$(CCACHE) clang" CFLAGS="$(FUZZ_CFLAGS)" \
		$(FUZZERS:%=$(FUZZ_BUILD)/%_fuzz)

$(FUZZERS:%=fuzz-%): fuzz-%: fuzzers
	@mkdir -p $(FUZZ_BUILD)/$*.work/corpus
	G_SLICE=always-malloc $(FUZZ_BUILD)/$*_fuzz $(FUZZ_OPTIONS) $(FUZZ_BUILD)/$*.work/corpus \
		$(FUZZ_SEEDS)

fuzz: $(FUZZERS:%=fuzz-%) ## libFuzzer, ASan and UBSan on each parser, for FUZZ_SECONDS=5 each

fuzz-short: fuzz

.PHONY: fuzz fuzz-short fuzzers $(FUZZERS:%=fuzz-%)
