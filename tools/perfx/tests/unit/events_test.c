// SPDX-License-Identifier: GPL-2.0
#include <inttypes.h>
#include <linux/hw_breakpoint.h>
#include <string.h>

#include "events/generic.h"
#include "tests/hybrid_machine.h"
#include "tests/unit/test.h"

static const struct event_sources no_pmus = { "/nonexistent", "/nonexistent" };

static GPtrArray *parse_on(const struct event_sources *machine, const char *text)
{
	GPtrArray *events = events_new();
	g_autoptr(GError) error = NULL;

	if (!events_parse(events, text, machine, &error))
		fail_msg("%s: %s", text, error->message);
	return events;
}

/* @expected has "NAME=TYPE:CONFIG" for each event; members of a group start with '+'. */
static void assert_events(const struct event_sources *machine, const char *text,
			  const char *expected)
{
	g_autoptr(GPtrArray) events = parse_on(machine, text);
	g_autoptr(GString) found = g_string_new(NULL);

	for (unsigned int i = 0; i < events->len; i++) {
		const struct event *event = events->pdata[i];

		g_string_append_printf(found, "%s%s%s=%u:%" PRIx64, i ? " " : "",
				       event->leader == event ? "" : "+", event->name,
				       event->attr.type, (uint64_t)event->attr.config);
	}
	assert_string_equal(found->str, expected);
}

static struct perf_event_attr attr_of(const char *text)
{
	g_autoptr(GPtrArray) events = parse_on(&hybrid_machine, text);

	return ((struct event *)events->pdata[0])->attr;
}

TEST(names_that_every_machine_has)
{
	assert_events(&no_pmus, "cycles,cpu-cycles, branch-misses ,cs,r1a8,r0x1A8",
		      "cycles=0:0 cpu-cycles=0:0 branch-misses=0:5 cs=1:3 r1a8=4:1a8 r0x1A8=4:1a8");
	assert_events(&no_pmus, "L1-dcache-load-misses,llc-stores,dTLB-misses,l1i-miss-prefetch",
		      "L1-dcache-load-misses=3:10000 llc-stores=3:102 dTLB-misses=3:10003 "
		      "l1i-miss-prefetch=3:10201");
}

TEST(each_name_survives_a_trip_through_its_attr)
{
	g_autoptr(GPtrArray) names = generic_cache_names();

	assert_int_equal(names->len, 32);
	for (const struct generic_event *event = generic_events; !event->tool; event++)
		g_ptr_array_add(names, g_strdup(event->name));
	g_ptr_array_add(names, g_strdup("cycles:upp"));
	g_ptr_array_add(names, g_strdup("mem:0x1000:w"));
	for (unsigned int i = 0; i < names->len; i++) {
		g_autoptr(GPtrArray) events = parse_on(&no_pmus, names->pdata[i]);
		g_autofree char *name = event_attr_name(&((struct event *)events->pdata[0])->attr);

		assert_string_equal(name, names->pdata[i]);
	}
}

TEST(modifiers)
{
	struct perf_event_attr attr = attr_of("cs:u");

	assert_true(!attr.exclude_user && attr.exclude_kernel && attr.exclude_hv);
	attr = attr_of("cs:kh");
	assert_true(attr.exclude_user && !attr.exclude_kernel && !attr.exclude_hv);
	attr = attr_of("cycles:ppID");
	assert_true(attr.precise_ip == 2 && attr.exclude_idle && attr.pinned && attr.exclude_guest);
	assert_false(attr.exclude_user || attr.exclude_kernel || attr.exclude_hv);
	assert_true(attr_of("cs:G").exclude_host);
	assert_true(attr_of("cpu_core/event=1/k").exclude_user);
	assert_true(attr_of("sched:sched_switch:k").exclude_user);
}

TEST(groups)
{
	g_autoptr(GPtrArray) pinned = parse_on(&no_pmus, "{cycles,instructions}:D");

	assert_events(&no_pmus, "cs,{cycles:k, instructions}:u,faults",
		      "cs=1:3 cycles:ku=0:0 +instructions:u=0:1 faults=1:2");
	assert_true(((struct event *)pinned->pdata[0])->attr.pinned);
	assert_false(((struct event *)pinned->pdata[1])->attr.pinned);
}

TEST(terms_fill_the_bits_that_sysfs_names)
{
	assert_int_equal(attr_of("cpu_core/event=0x1a8,umask=2,edge/").config, 0x1000402a8);
	assert_int_equal(attr_of("cpu_core/mem-loads/").config1, 3);
	assert_int_equal(attr_of("cpu_core/ldlat=4,MEM-LOADS/").config1, 4);
	assert_int_equal(attr_of("cpu_core/r1a8,config1=7/").config, 0x1a8);
	assert_int_equal(attr_of("power/energy-of,domain=0xffffffffffffffff/").config2, UINT64_MAX);
}

TEST(terms_that_any_event_takes)
{
	g_autoptr(GPtrArray) events = parse_on(
		&no_pmus, "cs/freq=99,name='a,b/c',call-graph=dwarf,stack-size=4K,no-inherit/u");
	const struct event *event = events->pdata[0];

	assert_int_equal(events->len, 1);
	assert_string_equal(event->name, "a,b/c");
	assert_true(event->attr.freq && event->attr.sample_freq == 99 &&
		    event->attr.exclude_kernel);
	assert_true(event->call_graph == CALL_GRAPH_DWARF && event->stack_size == 4096);
	assert_true(event->inherit_given && !event->attr.inherit);
	assert_int_equal(attr_of("sched:sched_switch/period=10k/").sample_period, 10000);
}

TEST(aliases_and_uncore)
{
	g_autoptr(GPtrArray) events = parse_on(&hybrid_machine, "energy-pkg");
	const struct event *event = events->pdata[0];

	assert_true(event->uncore && event->scale == 0.25 && event->cpus->count == 1);
	assert_string_equal(event->unit, "Joules");
	assert_events(&hybrid_machine, "slots:u", "slots:u=4:400");
	assert_events(&hybrid_machine, "imc/event=4/",
		      "uncore_imc_0/event=4/=30:4 uncore_imc_1/event=4/=31:4");
}

TEST(a_hybrid_machine_counts_on_both_kinds_of_core)
{
	g_autoptr(GPtrArray) events = parse_on(&hybrid_machine, "cycles");

	assert_true(cpus_has(((struct event *)events->pdata[0])->cpus, 4));
	assert_false(cpus_has(((struct event *)events->pdata[1])->cpus, 4));
	assert_events(&hybrid_machine, "cpu-cycles:u",
		      "cpu_atom/cpu-cycles/u=0:a00000000 cpu_core/cpu-cycles/u=0:400000000");
	assert_events(&hybrid_machine, "LLC-loads,r3c",
		      "cpu_atom/LLC-loads/=3:a00000002 cpu_core/LLC-loads/=3:400000002 "
		      "cpu_atom/r3c/=10:3c cpu_core/r3c/=4:3c");
	assert_events(&hybrid_machine, "cpu_atom/instructions/,mem-stores",
		      "cpu_atom/instructions/=0:a00000001 cpu_atom/mem-stores/=10:6d0 "
		      "cpu_core/mem-stores/=4:2cd");
	assert_events(&hybrid_machine, "{cycles,cs,instructions}",
		      "cpu_atom/cycles/=0:a00000000 +cs=1:3 +cpu_atom/instructions/=0:a00000001 "
		      "cpu_core/cycles/=0:400000000 +cpu_core/instructions/=0:400000001");
}

TEST(tracepoints)
{
	assert_events(&hybrid_machine, "sched:sched_wak*,*:sched_sw?tch:k,probe:up",
		      "sched:sched_wakeup=2:12e sched:sched_waking=2:12f "
		      "sched:sched_switch:k=2:12d probe:up=2:190");
}

TEST(breakpoints)
{
	struct perf_event_attr attr = attr_of("mem:0x1000/8:w:u,cs");

	assert_true(attr.bp_addr == 0x1000 && attr.bp_len == 8 && attr.bp_type == HW_BREAKPOINT_W);
	assert_true(attr.exclude_kernel);
	attr = attr_of("mem:4096/period=2/");
	assert_true(attr.bp_len == 4 && attr.bp_type == HW_BREAKPOINT_RW &&
		    attr.sample_period == 2);
	assert_int_equal(attr_of("mem:0x1000:x").bp_len, sizeof(long));
}

TEST(slips_are_named_and_add_nothing)
{
	static const char *const cases[][2] = {
		{ "", "name is missing" },
		{ "cs,,faults", "name is missing" },
		{ "cpu", "'cpu-clock' or 'cycles'" },
		{ "cs,cylces", "did you mean 'cycles'" },
		{ "cycles instructions", "did you mean 'cycles,instructions'" },
		{ "sched_switch", "did you mean 'sched:sched_switch'" },
		{ "sched:switch", "did you mean 'sched:sched_switch'" },
		{ "sched", "did you mean 'sched:*'" },
		{ "sched:enable", "no such tracepoint" },
		{ "cycles:x", "modifiers" },
		{ "cycles:user", "modifiers" },
		{ "cycles:pppp", "ppp" },
		{ "iTLB-stores", "no such event" },
		{ "{cs,faults", "closing '}'" },
		{ "{cs,{faults}}", "cannot hold a group" },
		{ "cs {faults}", "expected a comma" },
		{ "cs}", "expected a comma" },
		{ "cpu_core/event=1", "closing '/'" },
		{ "cpu/event=1/", "its PMUs are cpu_atom, cpu_core" },
		{ "cpu_core/umsak=1/", "did you mean 'umask'" },
		{ "cpu_atom/event=0x100/", "the most is 0xff" },
		{ "cpu_core/event=ten/", "not a whole number" },
		{ "cpu_core/future=1/", "config3" },
		{ "cpu_core/slots,mem-loads/", "two events" },
		{ "power/energy-of/", "needs a value for domain" },
		{ "cs/peroid=1/", "did you mean 'period'" },
		{ "cs/period=0/", "above 0" },
		{ "cs/overwrite/", "does not support" },
		{ "mem:0x1000:wx", "not both" },
	};

	for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
		g_autoptr(GPtrArray) events = parse_on(&no_pmus, "cs");
		g_autoptr(GError) error = NULL;

		assert_false(events_parse(events, cases[i][0], &hybrid_machine, &error));
		if (!strstr(error->message, cases[i][1]))
			fail_msg("%s: %s", cases[i][0], error->message);
		assert_int_equal(events->len, 1);
	}
}

TEST(there_is_a_limit)
{
	g_autoptr(GPtrArray) events = events_new();
	g_autoptr(GString) text = g_string_new("cs");

	for (int i = 1; i < EVENTS_MAX; i++)
		g_string_append(text, ",cs");
	assert_true(events_parse(events, text->str, &no_pmus, NULL));
	assert_false(events_parse(events, "cs", &no_pmus, NULL));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(names_that_every_machine_has),
		cmocka_unit_test(each_name_survives_a_trip_through_its_attr),
		cmocka_unit_test(modifiers),
		cmocka_unit_test(groups),
		cmocka_unit_test(terms_fill_the_bits_that_sysfs_names),
		cmocka_unit_test(terms_that_any_event_takes),
		cmocka_unit_test(aliases_and_uncore),
		cmocka_unit_test(a_hybrid_machine_counts_on_both_kinds_of_core),
		cmocka_unit_test(tracepoints),
		cmocka_unit_test(breakpoints),
		cmocka_unit_test(slips_are_named_and_add_nothing),
		cmocka_unit_test(there_is_a_limit),
	};
	int failures;

	hybrid_machine_make();
	failures = cmocka_run_group_tests(tests, NULL, NULL);
	hybrid_machine_remove();
	return failures;
}
