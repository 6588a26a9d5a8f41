// SPDX-License-Identifier: GPL-2.0
/* A perf_event_attr, spelled as perf spells it. */
#include <inttypes.h>

#include "base/attr_flags.h"

#include "render/recording.h"

/* The names of bits, from bit 0 up. */
#define SAMPLE_BITS                                                                           \
	"IP TID TIME ADDR READ CALLCHAIN ID CPU PERIOD STREAM_ID RAW BRANCH_STACK REGS_USER " \
	"STACK_USER WEIGHT DATA_SRC IDENTIFIER TRANSACTION REGS_INTR PHYS_ADDR AUX CGROUP "   \
	"DATA_PAGE_SIZE CODE_PAGE_SIZE WEIGHT_STRUCT"
#define READ_BITS "TOTAL_TIME_ENABLED TOTAL_TIME_RUNNING ID GROUP LOST"
#define BRANCH_BITS                                                                  \
	"USER KERNEL HV ANY ANY_CALL ANY_RETURN IND_CALL ABORT_TX IN_TX NO_TX COND " \
	"CALL_STACK IND_JUMP CALL NO_FLAGS NO_CYCLES TYPE_SAVE HW_INDEX PRIV_SAVE COUNTERS"

struct description {
	GString *text;
	const char *equals;
};

static void add_name(struct description *out, const char *name)
{
	g_string_append_printf(out->text, "%s%s%s", out->text->len ? ", " : "", name, out->equals);
}

static void add_number(struct description *out, const char *name, uint64_t value, bool hex)
{
	if (!value)
		return;
	add_name(out, name);
	g_string_append_printf(out->text, hex ? "%#" PRIx64 : "%" PRIu64, value);
}

static void add_bits(struct description *out, const char *name, uint64_t bits, const char *names)
{
	g_auto(GStrv) known = g_strsplit(names, " ", -1);

	if (bits)
		add_name(out, name);
	for (unsigned int bit = 0; known[bit]; bit++) {
		if (!(bits >> bit & 1))
			continue;
		bits &= ~(UINT64_C(1) << bit);
		g_string_append_printf(out->text, "%s%s", known[bit], bits ? "|" : "");
	}
	if (bits)
		g_string_append_printf(out->text, "%#" PRIx64, bits);
}

#define NUMBER(field) add_number(out, #field, attr->field, false)
#define FLAG(field, flag) add_number(out, #field, attr_flag(attr, flag), false)
#define HEX(field) add_number(out, #field, attr->field, true)

static void add_flags(struct description *out, const struct perf_event_attr *attr)
{
	NUMBER(disabled), NUMBER(inherit), NUMBER(pinned), NUMBER(exclusive);
	NUMBER(exclude_user), NUMBER(exclude_kernel), NUMBER(exclude_hv), NUMBER(exclude_idle);
	NUMBER(mmap), NUMBER(comm), NUMBER(freq), NUMBER(inherit_stat), NUMBER(enable_on_exec);
	NUMBER(task), NUMBER(watermark), NUMBER(precise_ip), NUMBER(mmap_data);
	NUMBER(sample_id_all), NUMBER(exclude_host), NUMBER(exclude_guest);
	NUMBER(exclude_callchain_kernel), NUMBER(exclude_callchain_user), NUMBER(mmap2);
	NUMBER(comm_exec), NUMBER(use_clockid), NUMBER(context_switch), NUMBER(write_backward);
	NUMBER(namespaces), NUMBER(ksymbol), NUMBER(bpf_event), NUMBER(aux_output), NUMBER(cgroup);
	NUMBER(text_poke), FLAG(build_id, ATTR_BUILD_ID), FLAG(inherit_thread, ATTR_INHERIT_THREAD);
	FLAG(remove_on_exec, ATTR_REMOVE_ON_EXEC), FLAG(sigtrap, ATTR_SIGTRAP);
}

char *attr_describe(const struct perf_event_attr *attr, const char *equals)
{
	struct description description = { g_string_new(NULL), equals }, *out = &description;

	NUMBER(type), NUMBER(size), HEX(config);
	add_number(out, "{ sample_period, sample_freq }", attr->sample_period, false);
	add_bits(out, "sample_type", attr->sample_type, SAMPLE_BITS);
	add_bits(out, "read_format", attr->read_format, READ_BITS);
	add_flags(out, attr);
	add_number(out, "{ wakeup_events, wakeup_watermark }", attr->wakeup_events, false);
	NUMBER(bp_type);
	add_number(out, "{ bp_addr, config1 }", attr->config1, true);
	add_number(out, "{ bp_len, config2 }", attr->config2, true);
	add_bits(out, "branch_sample_type", attr->branch_sample_type, BRANCH_BITS);
	HEX(sample_regs_user), NUMBER(sample_stack_user), NUMBER(clockid), HEX(sample_regs_intr);
	NUMBER(aux_watermark), NUMBER(sample_max_stack), NUMBER(aux_sample_size);
#ifdef PERF_ATTR_SIZE_VER7
	NUMBER(sig_data);
#endif
	return g_string_free(description.text, false);
}
