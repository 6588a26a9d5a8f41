# SPDX-License-Identifier: GPL-2.0
# protobuf-c turns pprof.proto into the structs that pprof.c fills in, and their descriptions.

PROTOC_C ?= protoc-c
PPROF_CODE := $(BUILD)/generated/pprof.pb-c

PERFX_PACKAGES += libprotobuf-c
PERFX_CPPFLAGS += -isystem $(BUILD)/generated

$(PPROF_CODE).c $(PPROF_CODE).h &: tools/perfx/render/pprof.proto | build-deps
	@command -v $(PROTOC_C) >/dev/null || scripts/deps build
	@mkdir -p $(@D)
	$(PROTOC_C) --proto_path=$(<D) --c_out=$(@D) $<

$(call objects,tools/perfx/render/pprof.c) $(BUILD)/lint/tools/perfx/render/pprof.c.ok: $(PPROF_CODE).h
$(BUILD)/perfx: $(call objects,$(PPROF_CODE).c)
