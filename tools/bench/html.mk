# SPDX-License-Identifier: GPL-2.0

$(BUILD)/bench/long_recording: $(call objects,tools/bench/html/long_recording.c) $(BUILD)/core.a
	@mkdir -p $(@D)
	$(CC) $(CFLAGS) $(LDFLAGS) $^ $(PERFX_LIBS) -o $@

host-programs: $(BUILD)/bench/long_recording

bench-html: $(BUILD)/perfx $(BUILD)/bench/long_recording ## the HTML page's size and opening time
	@scripts/deps browser
	@tools/bench/html/large-page $^ $(BUILD)/bench/html

.PHONY: bench-html
