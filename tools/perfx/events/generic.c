// SPDX-License-Identifier: GPL-2.0
#include "events/generic.h"

#include <inttypes.h>
#include <linux/hw_breakpoint.h>
#include <string.h>

#define HARDWARE(config) PERF_TYPE_HARDWARE, PERF_COUNT_HW_##config, TOOL_NONE
#define SOFTWARE(config) PERF_TYPE_SOFTWARE, PERF_COUNT_SW_##config, TOOL_NONE
#define TOOL(tool) PERF_TYPE_SOFTWARE, PERF_COUNT_SW_DUMMY, TOOL_##tool

const struct generic_event generic_events[] = {
	{ "cycles", "cpu-cycles", HARDWARE(CPU_CYCLES) },
	{ "instructions", NULL, HARDWARE(INSTRUCTIONS) },
	{ "cache-references", NULL, HARDWARE(CACHE_REFERENCES) },
	{ "cache-misses", NULL, HARDWARE(CACHE_MISSES) },
	{ "branches", "branch-instructions", HARDWARE(BRANCH_INSTRUCTIONS) },
	{ "branch-misses", NULL, HARDWARE(BRANCH_MISSES) },
	{ "bus-cycles", NULL, HARDWARE(BUS_CYCLES) },
	{ "stalled-cycles-frontend", "idle-cycles-frontend", HARDWARE(STALLED_CYCLES_FRONTEND) },
	{ "stalled-cycles-backend", "idle-cycles-backend", HARDWARE(STALLED_CYCLES_BACKEND) },
	{ "ref-cycles", NULL, HARDWARE(REF_CPU_CYCLES) },
	{ "cpu-clock", NULL, SOFTWARE(CPU_CLOCK) },
	{ "task-clock", NULL, SOFTWARE(TASK_CLOCK) },
	{ "page-faults", "faults", SOFTWARE(PAGE_FAULTS) },
	{ "context-switches", "cs", SOFTWARE(CONTEXT_SWITCHES) },
	{ "cpu-migrations", "migrations", SOFTWARE(CPU_MIGRATIONS) },
	{ "minor-faults", NULL, SOFTWARE(PAGE_FAULTS_MIN) },
	{ "major-faults", NULL, SOFTWARE(PAGE_FAULTS_MAJ) },
	{ "alignment-faults", NULL, SOFTWARE(ALIGNMENT_FAULTS) },
	{ "emulation-faults", NULL, SOFTWARE(EMULATION_FAULTS) },
	{ "dummy", NULL, SOFTWARE(DUMMY) },
	{ "bpf-output", NULL, SOFTWARE(BPF_OUTPUT) },
	{ "cgroup-switches", NULL, SOFTWARE(CGROUP_SWITCHES) },
	{ "duration_time", NULL, TOOL(DURATION) },
	{ "user_time", NULL, TOOL(USER_TIME) },
	{ "system_time", NULL, TOOL(SYSTEM_TIME) },
	{ 0 },
};

/* The ways to spell one part of a cache event's name, the usual one first. */
typedef const char *const spellings[5];

static spellings caches[] = {
	[PERF_COUNT_HW_CACHE_L1D] = { "L1-dcache", "L1-data", "l1-d", "l1d" },
	[PERF_COUNT_HW_CACHE_L1I] = { "L1-icache", "L1-instruction", "l1-i", "l1i" },
	[PERF_COUNT_HW_CACHE_LL] = { "LLC", "L2" },
	[PERF_COUNT_HW_CACHE_DTLB] = { "dTLB", "d-tlb", "Data-TLB" },
	[PERF_COUNT_HW_CACHE_ITLB] = { "iTLB", "i-tlb", "Instruction-TLB" },
	[PERF_COUNT_HW_CACHE_BPU] = { "branch", "bpu", "btb", "bpc" },
	[PERF_COUNT_HW_CACHE_NODE] = { "node" },
};

/* The second spelling is the plural. */
static spellings operations[] = {
	[PERF_COUNT_HW_CACHE_OP_READ] = { "load", "loads", "read" },
	[PERF_COUNT_HW_CACHE_OP_WRITE] = { "store", "stores", "write" },
	[PERF_COUNT_HW_CACHE_OP_PREFETCH] = { "prefetch", "prefetches", "speculative-read",
					      "speculative-load" },
};

static spellings results[] = {
	[PERF_COUNT_HW_CACHE_RESULT_ACCESS] = { "refs", "reference", "ops", "access" },
	[PERF_COUNT_HW_CACHE_RESULT_MISS] = { "misses", "miss" },
};

/* Steps over a spelling and the dash after it. Returns its row, or -1. */
static int take_part(const char **text, spellings *rows, size_t nr_rows)
{
	for (size_t row = 0; row < nr_rows; row++) {
		for (const char *const *word = rows[row]; *word; word++) {
			size_t length = strlen(*word);
			const char *end;

			if (g_ascii_strncasecmp(*text, *word, length))
				continue;
			end = *text + length;
			if (!*end || (*end == '-' && end[1])) {
				*text = end + (*end == '-');
				return (int)row;
			}
		}
	}
	return -1;
}

static bool cache_has(unsigned int cache, unsigned int operation)
{
	if (cache == PERF_COUNT_HW_CACHE_ITLB || cache == PERF_COUNT_HW_CACHE_BPU)
		return operation == PERF_COUNT_HW_CACHE_OP_READ;
	return cache != PERF_COUNT_HW_CACHE_L1I || operation != PERF_COUNT_HW_CACHE_OP_WRITE;
}

/* The operation and the result come in either order; the default is loads that hit or miss. */
static bool find_cache(const char *name, uint64_t *config)
{
	int cache = take_part(&name, caches, G_N_ELEMENTS(caches));
	int operation = take_part(&name, operations, G_N_ELEMENTS(operations));
	int result = take_part(&name, results, G_N_ELEMENTS(results));

	if (operation < 0)
		operation = take_part(&name, operations, G_N_ELEMENTS(operations));
	operation = MAX(operation, 0);
	if (cache < 0 || *name || !cache_has(cache, operation))
		return false;
	*config = cache | operation << 8 | MAX(result, 0) << 16;
	return true;
}

static bool find_raw(const char *name, uint64_t *config)
{
	guint64 value;

	if (*name++ != 'r')
		return false;
	if (g_str_has_prefix(name, "0x"))
		name += 2;
	if (!g_ascii_string_to_unsigned(name, 16, 0, UINT64_MAX, &value, NULL))
		return false;
	*config = value;
	return true;
}

bool generic_find(const char *name, struct generic_event *found)
{
	for (const struct generic_event *event = generic_events; event->name; event++) {
		if (!g_ascii_strcasecmp(name, event->name) ||
		    (event->alias && !g_ascii_strcasecmp(name, event->alias))) {
			*found = *event;
			return true;
		}
	}
	*found = (struct generic_event){ .name = name, .type = PERF_TYPE_HW_CACHE };
	if (find_cache(name, &found->config))
		return true;
	found->type = PERF_TYPE_RAW;
	return find_raw(name, &found->config);
}

static char *cache_name(uint64_t config)
{
	unsigned int cache = config & 0xff, operation = (config >> 8) & 0xff;
	unsigned int result = (config & PERF_HW_EVENT_MASK) >> 16;

	if (cache >= G_N_ELEMENTS(caches) || operation >= G_N_ELEMENTS(operations) ||
	    result >= G_N_ELEMENTS(results) || !cache_has(cache, operation))
		return NULL;
	return g_strdup_printf("%s-%s%s", caches[cache][0], operations[operation][!result],
			       result ? "-misses" : "");
}

GPtrArray *generic_cache_names(void)
{
	GPtrArray *names = g_ptr_array_new_with_free_func(g_free);

	for (unsigned int cache = 0; cache < G_N_ELEMENTS(caches); cache++) {
		for (unsigned int operation = 0; operation < G_N_ELEMENTS(operations);
		     operation++) {
			if (!cache_has(cache, operation))
				continue;
			g_ptr_array_add(names, cache_name(cache | operation << 8));
			g_ptr_array_add(names, cache_name(cache | operation << 8 | 1 << 16));
		}
	}
	return names;
}

static char *bare_name(const struct perf_event_attr *attr)
{
	char *name = attr->type == PERF_TYPE_HW_CACHE ? cache_name(attr->config) : NULL;

	if (name)
		return name;
	for (const struct generic_event *event = generic_events; event->name; event++) {
		if (event_is(attr, event->type, event->config))
			return g_strdup(event->name);
	}
	if (attr->type == PERF_TYPE_RAW)
		return g_strdup_printf("r%" PRIx64, (uint64_t)attr->config);
	if (attr->type == PERF_TYPE_BREAKPOINT)
		return g_strdup_printf("mem:0x%" PRIx64 ":%s%s%s", (uint64_t)attr->bp_addr,
				       attr->bp_type & HW_BREAKPOINT_R ? "r" : "",
				       attr->bp_type & HW_BREAKPOINT_W ? "w" : "",
				       attr->bp_type & HW_BREAKPOINT_X ? "x" : "");
	return g_strdup_printf("type=%u/config=0x%" PRIx64, attr->type, (uint64_t)attr->config);
}

char *event_attr_name(const struct perf_event_attr *attr)
{
	bool narrowed = attr->exclude_user || attr->exclude_kernel || attr->exclude_hv;
	g_autofree char *modifiers =
		g_strdup_printf("%s%s%s%.*s", narrowed && !attr->exclude_kernel ? "k" : "",
				narrowed && !attr->exclude_user ? "u" : "",
				narrowed && !attr->exclude_hv ? "h" : "", attr->precise_ip, "ppp");
	struct event event = { .name = bare_name(attr) };

	event_name_modifiers(&event, modifiers);
	return event.name;
}
