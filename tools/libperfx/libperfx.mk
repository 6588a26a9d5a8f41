# SPDX-License-Identifier: GPL-2.0

VERSION = $(call once,VERSION,cut -s -d '"' -f 2 tools/perfx/base/version.h)
SONAME := libperfx.so.0

# nodelete: a thread's last error is freed when the thread ends, which may be after dlclose().
$(BUILD)/$(SONAME): $(call objects,tools/libperfx/perfx.c) $(BUILD)/core.a tools/libperfx/libperfx.map
	$(CC) $(CFLAGS) $(LDFLAGS) -shared -Wl,-soname,$(SONAME),-z,defs,-z,nodelete,--gc-sections \
		-Wl,--version-script=$(filter %.map,$^) $(filter-out %.map,$^) $(PERFX_LIBS) -o $@
	@ln -sf $(SONAME) $(BUILD)/libperfx.so

link_with_libperfx = $(CC) -D_GNU_SOURCE -Iinclude $(PERFX_CFLAGS) $(CFLAGS) $(LDFLAGS) $< \
	-pthread -L$(BUILD) -Wl,-rpath,'$$ORIGIN' -lperfx -lm -o $@

$(BUILD)/libperfx-example: examples/benchmark.c include/perfx.h $(BUILD)/$(SONAME)
	$(link_with_libperfx)

$(BUILD)/libperfx-client: tools/libperfx/tests/client.c include/perfx.h $(BUILD)/$(SONAME)
	$(link_with_libperfx)

all: $(BUILD)/$(SONAME)
host-programs guest-programs: $(BUILD)/libperfx-example $(BUILD)/libperfx-client
