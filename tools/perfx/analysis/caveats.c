// SPDX-License-Identifier: GPL-2.0
#include "analysis/caveats.h"

#include "base/clock.h"
#include "base/units.h"
#include "events/event.h"

/* A fault is reported when it has this share, and so many samples that it is no accident. */
#define LEAST_PERCENT 10
#define LEAST_SAMPLES 20
/* Timers fire late and tasks end between two samples, so some CPU time is always unsampled. */
#define LEAST_UNSAMPLED_PERCENT 30
/* The kernel tells user from system time by its ticks, and this is five of the longest. */
#define LEAST_MODE_NS (50.0 * NS_PER_MS)

struct event_check {
	GArray *caveats;
	struct session *session;
	const struct quality *quality;
	unsigned int event;
};

static void caveat_clear(void *caveat)
{
	g_free(((struct caveat *)caveat)->text);
}

GArray *caveats_new(void)
{
	GArray *caveats = g_array_new(false, false, sizeof(struct caveat));

	g_array_set_clear_func(caveats, caveat_clear);
	return caveats;
}

static double percent_of(uint64_t part, uint64_t whole)
{
	return 100.0 * (double)part / (double)whole;
}

static bool matters(uint64_t part, uint64_t whole)
{
	return part >= LEAST_SAMPLES && percent_of(part, whole) >= LEAST_PERCENT;
}

static bool is_said(const struct event_check *check, const char *topic, const char *object)
{
	for (guint i = 0; i < check->caveats->len; i++) {
		const struct caveat *caveat = &g_array_index(check->caveats, struct caveat, i);

		if (g_str_equal(caveat->topic, topic) && caveat->object == object)
			return true;
	}
	return false;
}

/* The text is "PERCENT of the @what @rest", and names the event if there are several. */
static void add_caveat(const struct event_check *check, struct caveat caveat, const char *what,
		       const char *rest)
{
	const struct recording *recording = check->session->recording;
	const char *name =
		session_event_name(check->session, recording_event(recording, check->event));
	bool several = recording->events->len > 1;

	if (is_said(check, caveat.topic, caveat.object))
		return;
	caveat.event = check->event;
	caveat.text =
		g_strdup_printf("%s%s%s of the %s %s", several ? name : "", several ? ": " : "",
				format_percent(caveat.percent).text, what, rest);
	g_array_append_val(check->caveats, caveat);
}

static void check_frame_pointers(const struct event_check *check)
{
	uint64_t broken = check->quality->by_fault[STACK_NO_FRAME_POINTER];

	if (matters(broken, check->quality->stacks))
		add_caveat(
			check,
			(struct caveat){ .topic = "frame_pointers",
					 .percent = percent_of(broken, check->quality->stacks) },
			"stacks",
			"break off in code without frame pointers, so their callers are missing or wrong; record with --call-graph dwarf, or build with -fno-omit-frame-pointer");
}

static uint64_t cut_stacks(const struct quality *quality)
{
	return quality->stacks - quality->by_fault[STACK_WHOLE] -
	       quality->by_fault[STACK_NO_FRAME_POINTER];
}

bool has_cut_stacks(const struct quality *quality)
{
	return matters(cut_stacks(quality), quality->stacks);
}

static void check_cut_stacks(const struct event_check *check)
{
	static const char *const causes[NR_STACK_FAULTS] = {
		[STACK_AT_KERNEL_LIMIT] =
			"reached the kernel's depth limit (raise kernel.perf_event_max_stack, and FRAMES in --call-graph fp,FRAMES)",
		[STACK_AT_BRANCH_LIMIT] =
			"filled the CPU's branch records (use --call-graph dwarf)",
		[STACK_PAST_COPY] = "ran off the copy (raise SIZE in --call-graph dwarf,SIZE)",
		[STACK_NO_UNWIND_INFORMATION] =
			"met code without unwind information (give its files with --symfs, or use --call-graph fp)",
		[STACK_UNSUPPORTED] =
			"are of an architecture that perfx cannot unwind (use --call-graph fp)",
		[STACK_PAST_PERFX_LIMIT] = "have more frames than perfx unwinds",
	};
	const struct quality *quality = check->quality;
	g_autoptr(GString) text = g_string_new("are cut short");

	if (!has_cut_stacks(quality))
		return;
	for (size_t fault = 0; fault < NR_STACK_FAULTS; fault++) {
		if (causes[fault] && quality->by_fault[fault])
			g_string_append_printf(text, "; %s %s",
					       format_count(quality->by_fault[fault]).text,
					       causes[fault]);
	}
	add_caveat(check,
		   (struct caveat){ .topic = "stacks_cut_short",
				    .percent = percent_of(cut_stacks(quality), quality->stacks) },
		   "stacks", text->str);
}

static int most_unnamed_first(const void *a, const void *b, void *unnamed)
{
	uint64_t left = *(const uint64_t *)g_hash_table_lookup(unnamed, a);
	uint64_t right = *(const uint64_t *)g_hash_table_lookup(unnamed, b);

	return (left < right) - (left > right);
}

static void check_symbols(const struct event_check *check)
{
	GHashTable *unnamed = check->quality->unnamed;
	g_autoptr(GList) objects = unnamed ? g_list_sort_with_data(g_hash_table_get_keys(unnamed),
								   most_unnamed_first, unnamed)
					   : NULL;

	for (const GList *item = objects; item; item = item->next) {
		const struct object *object = item->data;
		uint64_t count = *(const uint64_t *)g_hash_table_lookup(unnamed, object);
		g_autofree char *why = NULL, *text = NULL;

		if (!matters(count, check->quality->samples))
			break;
		why = symbolizer_explain_unnamed(check->session->symbolizer, object);
		if (!why)
			continue;
		text = g_strconcat("have no name: ", why, NULL);
		add_caveat(check,
			   (struct caveat){ .topic = "no_symbols",
					    .percent = percent_of(count, check->quality->samples),
					    .object = object->path },
			   "samples", text);
	}
}

/*
 * A clock's periods are nanoseconds, so their sum should be the workload's CPU time. Lost and
 * throttled samples have warnings of their own, and count as taken.
 */
static double unsampled_by_clock(const struct event_check *check, const struct bill *bill,
				 const struct perf_event_attr *attr)
{
	double period_ns = attr->freq ? (double)NS_PER_S / (double)attr->sample_freq
				      : (double)attr->sample_period;
	double missing_ns = bill->cost.denominator_ns - (double)check->quality->period -
			    period_ns * (double)check->session->totals.lost_records -
			    (bill->trust.throttled_ns > 0 ? bill->trust.throttled_ns : 0);

	return missing_ns >= LEAST_SAMPLES * period_ns ? missing_ns : 0;
}

/* Of cycles, only what :u or :k leaves out can be told. */
static double unsampled_by_cycles(const struct event_check *check, const struct bill *bill,
				  const struct perf_event_attr *attr)
{
	const struct mode_times *times = &check->session->mode_times;
	double left_out_ns = (double)(attr->exclude_kernel ? times->system_ns : times->user_ns);

	if (left_out_ns < LEAST_MODE_NS)
		return 0;
	return bill->cost.denominator_ns * left_out_ns /
	       ((double)times->user_ns + (double)times->system_ns);
}

static void check_coverage(const struct event_check *check, const struct bill *bill)
{
	const struct sample_filter *filter = &check->session->options.filter;
	const struct perf_event_attr *attr =
		&recording_event(check->session->recording, check->event)->attr;
	double cpu_ns = bill->cost.denominator_ns, missing_ns = 0;
	g_autofree char *text = NULL;

	if (!attr->sample_period || attr->write_backward || bill->scope == SCOPE_CPUS ||
	    bill->paused_ns > 0 || !bill->complete || filter->from || filter->until || filter->cpus)
		return;
	if (event_is_clock(attr))
		missing_ns = unsampled_by_clock(check, bill, attr);
	else if (event_is_cycles_of_one_mode(attr))
		missing_ns = unsampled_by_cycles(check, bill, attr);
	if (!(missing_ns > 0 && 100 * missing_ns >= LEAST_UNSAMPLED_PERCENT * cpu_ns))
		return;
	text = g_strdup_printf(
		"(%s of %s) has no samples: %s", format_duration(missing_ns).text,
		format_duration(cpu_ns).text,
		attr->exclude_kernel
			? "the event leaves out the kernel; record without :u, which may need root"
		: attr->exclude_user
			? "the event leaves out user space; record without :k"
			: "a thread that runs for less than a period gets none; raise -F, or record with -a");
	add_caveat(
		check,
		(struct caveat){ .topic = "unsampled_time", .percent = 100 * missing_ns / cpu_ns },
		"workload's CPU time", text);
}

void caveats_add(GArray *caveats, struct session *session, const struct bill *bill,
		 unsigned int event, const struct quality *quality)
{
	const struct event_check check = { caveats, session, quality, event };

	check_frame_pointers(&check);
	check_cut_stacks(&check);
	check_symbols(&check);
	check_coverage(&check, bill);
}

/* Returns false if @all has a caveat of this kind that is as bad. A milder one is removed. */
static bool make_way(GArray *all, const struct caveat *caveat)
{
	for (guint i = 0; i < all->len; i++) {
		const struct caveat *known = &g_array_index(all, struct caveat, i);

		if (g_str_equal(known->topic, caveat->topic) && known->object == caveat->object)
			return known->percent < caveat->percent && g_array_remove_index(all, i);
	}
	return true;
}

void caveats_keep_worst(GArray *all, const GArray *caveats, const unsigned int *events,
			const char *name)
{
	for (guint i = 0; i < caveats->len; i++) {
		struct caveat caveat = g_array_index(caveats, struct caveat, i);

		/* The path has to outlive its session. */
		caveat.object = g_intern_string(caveat.object);
		if (!make_way(all, &caveat))
			continue;
		caveat.event = events ? events[caveat.event] : caveat.event;
		caveat.text = name ? g_strdup_printf("in %s, %s", name, caveat.text)
				   : g_strdup(caveat.text);
		g_array_append_val(all, caveat);
	}
}
