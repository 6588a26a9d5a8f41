# SPDX-License-Identifier: GPL-2.0

PKG_CONFIG ?= pkg-config
CFLAGS ?= -O2 -g

PERFX_PACKAGES := glib-2.0 libelf libdw libtraceevent libtracefs smartcols json-c libzstd
PERFX_CPPFLAGS = -D_GNU_SOURCE -Itools/perfx -Iinclude -Iinclude/uapi \
	$(patsubst -I%,-isystem %,$(shell $(PKG_CONFIG) --cflags $(PERFX_PACKAGES)))
PERFX_CFLAGS := -std=gnu11 -Wall -Wextra -Wshadow -Wmissing-prototypes -Wformat=2
PERFX_LIBS = -Wl,--as-needed $(shell $(PKG_CONFIG) --libs $(PERFX_PACKAGES)) -liberty -lm

PERFX_FOLDERS := base perfdata events symbols ledger capture analysis render
CORE_SOURCES := $(sort $(wildcard $(PERFX_FOLDERS:%=tools/perfx/%/*.c)))
CLI_SOURCES := $(sort $(wildcard tools/perfx/cli/*.c))
UNIT_SOURCES := $(sort $(wildcard tools/perfx/tests/unit/*_test.c))
UNIT_TESTS := $(UNIT_SOURCES:tools/perfx/tests/unit/%.c=$(BUILD)/unit/%)
UNIT_SUPPORT := $(filter-out %_test.c,$(wildcard tools/perfx/tests/unit/*.c))

objects = $(1:%.c=$(BUILD)/obj/%.o)

$(BUILD)/obj/%.o: %.c
	@mkdir -p $(@D)
	$(CC) $(PERFX_CPPFLAGS) $(CPPFLAGS) $(PERFX_CFLAGS) $(CFLAGS) -MMD -MP -c $< -o $@

$(BUILD)/core.a: $(call objects,$(CORE_SOURCES))
	@rm -f $@
	$(AR) rcsTP $@ $^

$(BUILD)/perfx: $(call objects,$(CLI_SOURCES)) $(BUILD)/core.a
	$(CC) $(CFLAGS) $(LDFLAGS) $^ $(PERFX_LIBS) -o $@

$(BUILD)/unit/%: $(call objects,tools/perfx/tests/unit/%.c $(UNIT_SUPPORT)) $(BUILD)/core.a
	@mkdir -p $(@D)
	$(CC) $(CFLAGS) $(LDFLAGS) $^ $(PERFX_LIBS) -lcmocka -o $@

unit-tests: $(UNIT_TESTS)

.PHONY: unit-tests
.SECONDARY:
-include $(shell find $(BUILD)/obj -name '*.d' 2>/dev/null)
