// SPDX-License-Identifier: GPL-2.0
/* Who a sample belongs to, which frames it has, and what reaches the ledger. */
#include "analysis/stack.h"
#include "perfdata/carrier.h"
#include "tests/unit/forgery.h"

#include <inttypes.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>

#include <cmocka.h>

#define KERNEL_IP UINT64_C(0xffffffff81000000)
#define MARK_KERNEL ((uint64_t)PERF_CONTEXT_KERNEL)
#define MARK_USER ((uint64_t)PERF_CONTEXT_USER)

typedef void describer(GString *text, struct session *session,
		       const struct resolved_sample *resolved);

static void owner(GString *text, struct session *session, const struct resolved_sample *resolved)
{
	struct address_space *space = session_space(session, resolved, resolved->sample->cpumode);

	g_string_append_printf(text, "%s:%s", resolved->task->comm->name,
			       address_space_object(space, resolved->sample->ip)->name);
}

static void weight(GString *text, struct session *session G_GNUC_UNUSED,
		   const struct resolved_sample *resolved)
{
	g_string_append_printf(text, "%u=%" PRIu64, resolved->event->index, resolved->period);
}

static void frames(GString *text, struct session *session, const struct resolved_sample *resolved)
{
	g_autofree struct stack *stack = g_new(struct stack, 1);

	stack_fill(stack, session, resolved, 0);
	for (size_t i = 0; i < stack->depth; i++)
		g_string_append_printf(
			text, "%c%x",
			stack->frames[i].space == resolved->task->process->space ? 'u' : 'k',
			(uint16_t)stack->frames[i].address);
}

static void expect_hits(const struct forgery *forgery, const struct session_options *options,
			describer *describe, const char *expected)
{
	g_autoptr(session_t) session = forgery_session(forgery, options);
	g_autoptr(GString) text = g_string_new(NULL);
	GError *error = NULL;
	const struct resolved_sample *resolved;

	while ((resolved = session_next(session, &error)))
		describe(g_string_append(text, text->len ? " " : ""), session, resolved);
	assert_null(error);
	assert_string_equal(text->str, expected);
}

static struct forgery *with_shell(void)
{
	struct forgery *forgery = forgery_new();

	forge_comm(forgery, "sh");
	forge_mmap(forgery, 0x1000, 0x1000, "/none/sh");
	return forgery;
}

static void a_process_copies_mappings_and_a_thread_shares_them(void **state G_GNUC_UNUSED)
{
	g_autoptr(forgery_t) forgery = with_shell();

	forge_fork(forgery, 20, 20);
	FORGE_SAMPLE(forgery, 0x1800, 0);
	forge_fork(forgery, 20, 21);
	forge_comm(forgery, "worker");
	forge_mmap(forgery, 0x1000, 0x1000, "/none/plugin");
	FORGE_SAMPLE(forgery, 0x1800, 0);
	forgery->tid = 20;
	FORGE_SAMPLE(forgery, 0x1800, 0);
	forgery->pid = forgery->tid = 10;
	FORGE_SAMPLE(forgery, 0x1800, 0);
	expect_hits(forgery, NULL, owner, "sh:sh worker:plugin sh:plugin sh:sh");
}

static void a_mapping_from_a_later_ring_comes_first(void **state G_GNUC_UNUSED)
{
	g_autoptr(forgery_t) forgery = with_shell();

	forgery->time = 3000;
	FORGE_SAMPLE(forgery, 0x5000, 0);
	forge_round(forgery);
	forgery->time = 2000;
	forge_mmap(forgery, 0x5000, 0x1000, "/none/lib");
	expect_hits(forgery, NULL, owner, "sh:lib");
}

static void a_task_outlives_its_exit_but_not_the_reuse_of_its_pid(void **state G_GNUC_UNUSED)
{
	g_autoptr(forgery_t) forgery = with_shell();

	forge_fork(forgery, 20, 20);
	forge_comm(forgery, "old");
	forge_mmap(forgery, 0x5000, 0x1000, "/none/old");
	forge_exit(forgery);
	FORGE_SAMPLE(forgery, 0x5000, 0);
	forgery->pid = forgery->tid = 10;
	forge_fork(forgery, 20, 20);
	FORGE_SAMPLE(forgery, 0x5000, 0);
	expect_hits(forgery, NULL, owner, "old:old sh:[unknown]");
}

/* With a copy of the mappings at each fork, this would move 20 GB. */
static void many_mappings_and_many_forks(void **state G_GNUC_UNUSED)
{
	g_autoptr(forgery_t) forgery = with_shell();

	for (uint64_t i = 50000; i; i--)
		forge_mmap(forgery, 0x10000 + i * 0x2000, 0x1000,
			   i == 777 ? "/none/this" : "/none/that");
	for (int32_t pid = 100; pid < 10000; pid++) {
		forge_fork(forgery, pid, pid);
		forge_mmap(forgery, 0x3000, 0x1000, "/none/own");
		forge_exit(forgery);
		forgery->pid = forgery->tid = 10;
	}
	forge_fork(forgery, 100, 100);
	FORGE_SAMPLE(forgery, 0x10000 + 777 * 0x2000, 0);
	FORGE_SAMPLE(forgery, 0x3000, 0);
	expect_hits(forgery, NULL, owner, "sh:this sh:[unknown]");
}

static void a_group_sample_counts_for_each_member_that_moved(void **state G_GNUC_UNUSED)
{
	g_autoptr(forgery_t) forgery = forgery_new();
	const struct session_options late = { .filter.from = forgery->time + 2 };

	g_array_set_size(forgery->attrs, 0);
	for (int i = 0; i < 2; i++) {
		struct perf_event_attr *attr = forge_event(forgery);

		attr->sample_type |= PERF_SAMPLE_READ;
		attr->read_format = PERF_FORMAT_GROUP | PERF_FORMAT_ID | PERF_FORMAT_LOST |
				    PERF_FORMAT_TOTAL_TIME_ENABLED;
	}
	FORGE_SAMPLE(forgery, 0x1000, 2, 9, 100, FORGED_ID, 0, 7, FORGED_ID + 1, 0, 0);
	FORGE_SAMPLE(forgery, 0x1000, 2, 9, 250, FORGED_ID, 0, 7, FORGED_ID + 1, 0, 0);
	FORGE_SAMPLE(forgery, 0x1000, 2, 9, 300, FORGED_ID, 0, 9, FORGED_ID + 1, 0, 0);
	expect_hits(forgery, NULL, weight, "0=100 1=7 0=150 0=50 1=2");
	expect_hits(forgery, &late, weight, "0=50 1=2");
}

static void a_chain_changes_space_at_its_marks(void **state G_GNUC_UNUSED)
{
	g_autoptr(forgery_t) forgery = with_shell();

	FORGE_SAMPLE(forgery, KERNEL_IP, 5, MARK_KERNEL, KERNEL_IP + 1, KERNEL_IP + 2, MARK_USER,
		     3);
	FORGE_SAMPLE(forgery, 4, 4, MARK_USER, 4, MARK_KERNEL, 5);
	expect_hits(forgery, NULL, frames, "k1k2u3 u4");
}

static void an_lbr_stack_stands_in_for_the_user_frames(void **state G_GNUC_UNUSED)
{
	g_autoptr(forgery_t) forgery = with_shell();
	struct perf_event_attr *attr = (void *)forgery->attrs->data;

	attr->sample_type |= PERF_SAMPLE_BRANCH_STACK;
	attr->branch_sample_type = PERF_SAMPLE_BRANCH_CALL_STACK | PERF_SAMPLE_BRANCH_HW_INDEX;
	FORGE_SAMPLE(forgery, KERNEL_IP, 4, MARK_KERNEL, KERNEL_IP + 1, MARK_USER, 9,
		     /* count, index, then from, to and flags */ 2, 0, 3, 2, 0, 4, 8, 0);
	expect_hits(forgery, NULL, frames, "k1u2u3u4");
}

static void deferred_user_frames_join_their_samples(void **state G_GNUC_UNUSED)
{
	g_autoptr(forgery_t) forgery = with_shell();

	FORGE_SAMPLE(forgery, KERNEL_IP, 4, MARK_KERNEL, KERNEL_IP + 1, CONTEXT_USER_DEFERRED, 76);
	FORGE_SAMPLE(forgery, KERNEL_IP, 4, MARK_KERNEL, KERNEL_IP + 2, CONTEXT_USER_DEFERRED, 77);
	FORGE_WORDS(forgery, RECORD_CALLCHAIN_DEFERRED, 77, 2, 5, 6);
	FORGE_SAMPLE(forgery, KERNEL_IP, 4, MARK_KERNEL, KERNEL_IP + 3, CONTEXT_USER_DEFERRED, 78);
	expect_hits(forgery, NULL, frames, "k1 k2u5u6 k3");
}

static struct bill *bill_of(const struct forgery *forgery, const struct session_options *options)
{
	g_autoptr(session_t) session = forgery_session(forgery, options);
	GError *error = NULL;

	while (session_next(session, &error))
		continue;
	assert_null(error);
	return ledger_bill(session->ledger);
}

static void perfs_closing_count_of_losses_is_not_added_twice(void **state G_GNUC_UNUSED)
{
	g_autoptr(forgery_t) forgery = with_shell();
	g_autoptr(bill_t) bill = NULL;

	((struct perf_event_attr *)(void *)forgery->attrs->data)->read_format = PERF_FORMAT_LOST;
	FORGE_WORDS(forgery, PERF_RECORD_LOST, FORGED_ID, 40);
	FORGE_WORDS(forgery, PERF_RECORD_LOST_SAMPLES, 3);
	forgery->time = 0;
	FORGE_WORDS(forgery, PERF_RECORD_LOST_SAMPLES, 45);
	bill = bill_of(forgery, NULL);
	assert_int_equal(bill->trust.lost_records, 48);
}

struct nmi_totals {
	struct perf_overhead_record head;
	struct perf_overhead_entry nmi;
};

static struct nmi_totals nmi_totals(void)
{
	struct nmi_totals image = { .nmi = { .count = 2, .time = 100 } };

	image.head = (struct perf_overhead_record){
		.header = { PERF_RECORD_OVERHEAD, 0, sizeof(image) },
		.id = 1,
		.time = 5000,
		.time_enabled = 4000,
		.kinds = 1 << PERF_NMI_OVERHEAD,
		.head_size = sizeof(image.head),
		.entry_size = sizeof(image.nmi),
		.nr_entries = 1,
	};
	return image;
}

static void raw_and_wrapped_overhead_records_both_reach_the_bill(void **state G_GNUC_UNUSED)
{
	g_autoptr(forgery_t) forgery = with_shell();
	g_autofree struct cpus *second = cpus_parse("1", NULL);
	struct nmi_totals image = nmi_totals();
	struct bill *bill;

	forge_record(forgery, PERF_RECORD_OVERHEAD, 0, &image.head.id,
		     sizeof(image) - sizeof(image.head.header));
	image.head.id = 2;
	image.head.cpu = 1;
	image.nmi.time = 20;
	carrier_append(forgery->records, CARRIER_OVERHEAD, 1, &image, sizeof(image));

	bill = bill_of(forgery, NULL);
	assert_int_equal(bill->cost.measured_ns, 120);
	bill_free(bill);
	bill = bill_of(forgery, &(struct session_options){ .filter.cpus = second });
	assert_int_equal(bill->cost.measured_ns, 20);
	bill_free(bill);
}

static void a_reaped_task_is_not_billed_as_minus_one(void **state G_GNUC_UNUSED)
{
	g_autoptr(forgery_t) forgery = with_shell();
	g_autoptr(bill_t) bill = NULL;
	struct nmi_totals image = nmi_totals();

	forgery->pid = forgery->tid = -1;
	for (int i = 0; i < 20; i++)
		FORGE_SAMPLE(forgery, KERNEL_IP, 0);
	carrier_append(forgery->records, CARRIER_OVERHEAD, 1, &image, sizeof(image));
	bill = bill_of(forgery, &(struct session_options){ .task_activity = true });
	assert_int_equal(bill->commands->len, 1);
	assert_string_equal(g_array_index(bill->commands, struct bill_payer, 0).name,
			    "[exiting tasks]");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_process_copies_mappings_and_a_thread_shares_them),
		cmocka_unit_test(a_mapping_from_a_later_ring_comes_first),
		cmocka_unit_test(a_task_outlives_its_exit_but_not_the_reuse_of_its_pid),
		cmocka_unit_test(many_mappings_and_many_forks),
		cmocka_unit_test(a_group_sample_counts_for_each_member_that_moved),
		cmocka_unit_test(a_chain_changes_space_at_its_marks),
		cmocka_unit_test(an_lbr_stack_stands_in_for_the_user_frames),
		cmocka_unit_test(deferred_user_frames_join_their_samples),
		cmocka_unit_test(perfs_closing_count_of_losses_is_not_added_twice),
		cmocka_unit_test(raw_and_wrapped_overhead_records_both_reach_the_bill),
		cmocka_unit_test(a_reaped_task_is_not_billed_as_minus_one),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
