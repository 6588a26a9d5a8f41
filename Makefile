# SPDX-License-Identifier: GPL-2.0
# Each part of the project keeps its rules in a .mk file beside it.

BUILD ?= build

all: $(BUILD)/perfx

include tools/perfx/build.mk
include $(filter-out tools/perfx/build.mk,$(wildcard */*.mk tools/*/*.mk tools/perfx/*/*.mk))

clean:
	rm -rf $(BUILD)

.PHONY: all clean
