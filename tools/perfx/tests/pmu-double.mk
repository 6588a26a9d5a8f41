# SPDX-License-Identifier: GPL-2.0

$(BUILD)/pmu-double.so: $(wildcard tools/perfx/tests/pmu-double/*.[ch])
	@mkdir -p $(@D)
	$(CC) -D_GNU_SOURCE -U_FORTIFY_SOURCE $(PERFX_CFLAGS) -O2 -g -shared -fPIC $(filter %.c,$^) -ldl -o $@

host-programs: $(BUILD)/pmu-double.so
