// SPDX-License-Identifier: GPL-2.0
#include "counters/open_fallback.h"

#include <errno.h>
#include <inttypes.h>

#include "base/attr_flags.h"
#include "counters/open_error.h"
#include "os/access.h"

/* A copier copies one feature between attrs. Copying from a zeroed attr clears the feature. */
typedef void feature_copier(struct perf_event_attr *to, const struct perf_event_attr *from);

#define FLAG_COPIER(field)                                                                       \
	static void copy_##field(struct perf_event_attr *to, const struct perf_event_attr *from) \
	{                                                                                        \
		to->field = from->field;                                                         \
	}

FLAG_COPIER(text_poke)
FLAG_COPIER(bpf_event)
FLAG_COPIER(ksymbol)
FLAG_COPIER(sample_max_stack)
FLAG_COPIER(use_clockid)

static void copy_build_id(struct perf_event_attr *to, const struct perf_event_attr *from)
{
	attr_set_flag(to, ATTR_BUILD_ID, attr_flag(from, ATTR_BUILD_ID));
}

static void copy_lost(struct perf_event_attr *to, const struct perf_event_attr *from)
{
	to->read_format ^= (to->read_format ^ from->read_format) & PERF_FORMAT_LOST;
}

static void copy_cgroup(struct perf_event_attr *to, const struct perf_event_attr *from)
{
	to->cgroup = from->cgroup;
	to->sample_type ^= (to->sample_type ^ from->sample_type) & PERF_SAMPLE_CGROUP;
}

static const struct feature {
	feature_copier *copy;
	/* The message about losing the feature, or NULL if the user would not miss it. */
	const char *loss;
} features[] = {
	{ copy_lost, NULL },
	{ copy_build_id, NULL },
	{ copy_text_poke, NULL },
	{ copy_cgroup, "this kernel cannot say which cgroup a sample is from" },
	{ copy_bpf_event, NULL },
	{ copy_ksymbol, "this kernel does not announce BPF programs, which will have no names" },
	{ copy_sample_max_stack, "this kernel cannot limit the depth of one event's call chains" },
	{ copy_use_clockid, "this kernel cannot stamp samples with the chosen clock" },
};

/* EINVAL names no field, so each feature is tried by itself on an event that always opens. */
static bool drop_unknown_features(struct open_attempt *attempt)
{
	static const struct perf_event_attr none;
	bool dropped = false;

	for (size_t i = 0; i < G_N_ELEMENTS(features); i++) {
		struct perf_event_attr probe = perf_dummy_attr();

		probe.clockid = attempt->attr.clockid;
		if (perf_try(&probe, 0, -1))
			break;
		features[i].copy(&probe, &attempt->attr);
		if (perf_try(&probe, 0, -1) != EINVAL)
			continue;
		features[i].copy(&attempt->attr, &none);
		if (features[i].loss)
			g_ptr_array_add(attempt->notes, g_strdup(features[i].loss));
		dropped = true;
	}
	return dropped;
}

static bool lower_rate(struct open_attempt *attempt)
{
	uint64_t ceiling = access_rate_ceiling();

	if (!attempt->attr.freq || attempt->attr.sample_freq <= ceiling ||
	    attempt->plan->strict_freq)
		return false;
	g_ptr_array_add(attempt->notes,
			g_strdup_printf("sampling at %" PRIu64 " Hz, not %" PRIu64
					", because kernel.perf_event_max_sample_rate is %" PRIu64,
					ceiling, (uint64_t)attempt->attr.sample_freq, ceiling));
	attempt->attr.sample_freq = ceiling;
	return true;
}

static bool leave_kernel_out(struct open_attempt *attempt)
{
	if (attempt->attr.exclude_kernel || attempt->event->levels_given || access_paranoid() < 2 ||
	    attempt_is_cpu_wide(attempt))
		return false;
	attempt->attr.exclude_kernel = attempt->attr.exclude_hv = 1;
	g_ptr_array_add(
		attempt->notes,
		g_strdup_printf(
			"the kernel and its events, such as context switches, are left out (:u), because kernel.perf_event_paranoid is %d; they need 1 or less, or CAP_PERFMON",
			access_paranoid()));
	return true;
}

/* Newer kernels need the right to profile the kernel for kernel frames, even in a :u event. */
static bool leave_kernel_frames_out(struct open_attempt *attempt)
{
	struct perf_event_attr *attr = &attempt->attr;

	if (!attr->exclude_kernel || !(attr->sample_type & PERF_SAMPLE_CALLCHAIN) ||
	    attr->exclude_callchain_kernel)
		return false;
	attr->exclude_callchain_kernel = 1;
	return true;
}

/* AMD's precise events are IBS events, which refuse every exclusion. */
static bool let_guests_in(struct open_attempt *attempt)
{
	struct perf_event_attr attr = attempt->attr;

	attr.exclude_guest = 0;
	/* An event that opens by itself was refused for its group. */
	if (!attempt->event->host_implied || !attempt->attr.exclude_guest ||
	    attempt_opens_alone(attempt) || !attempt_opens_as(attempt, &attr))
		return false;
	attempt->attr.exclude_guest = 0;
	return true;
}

static bool lower_precision(struct open_attempt *attempt)
{
	if (!attempt->event->most_precise || !attempt->attr.precise_ip)
		return false;
	attempt->attr.precise_ip--;
	return true;
}

/* Apple's PMU cannot count in guests, and refuses an event that does not rule that out. */
static bool leave_guests_out(struct open_attempt *attempt)
{
	if (attempt->attr.exclude_guest || attempt->attr.exclude_host)
		return false;
	attempt->attr.exclude_guest = 1;
	return true;
}

static bool use_clock(struct open_attempt *attempt)
{
	struct perf_event_attr *attr = &attempt->attr;
	struct perf_event_attr plain = perf_dummy_attr();

	if (!attempt->plan->clock_fallback ||
	    !event_is(attr, PERF_TYPE_HARDWARE, PERF_COUNT_HW_CPU_CYCLES))
		return false;
	/* If plain cycles open, the machine has a PMU, and the failure has another cause. */
	plain.type = attr->type;
	plain.config = attr->config;
	plain.sample_period = attr->sample_period ? INT32_MAX : 0;
	if (!perf_try(&plain, 0, attempt->cpu))
		return false;
	attr->type = PERF_TYPE_SOFTWARE;
	attr->config = PERF_COUNT_SW_CPU_CLOCK;
	attr->precise_ip = 0;
	g_ptr_array_add(
		attempt->notes,
		g_strdup("using cpu-clock, as this machine has no PMU that can sample cycles"));
	return true;
}

bool open_fallback(struct open_attempt *attempt, int code)
{
	/* The kernel may lower perf_event_max_sample_rate at any time, even between two opens. */
	if (code == EINVAL && lower_rate(attempt))
		return true;
	if (attempt->already_open)
		return false;
	if (code == EACCES)
		return leave_kernel_out(attempt) || leave_kernel_frames_out(attempt);
	return open_error_is_unsupported(code) &&
	       ((code == EINVAL && (drop_unknown_features(attempt) || let_guests_in(attempt))) ||
		lower_precision(attempt) || (code == EOPNOTSUPP && leave_guests_out(attempt)) ||
		(code != EINVAL && use_clock(attempt)));
}

void open_fallback_commit(const struct open_attempt *attempt, struct event *event)
{
	if (attempt->attr.type != event->attr.type && !event->name_given) {
		g_free(event->name);
		event->name = g_strdup("cpu-clock");
		event->name_has_modifiers = false;
		if (attempt->attr.exclude_kernel || attempt->attr.exclude_user)
			event_name_modifiers(event, attempt->attr.exclude_user ? "k" : "u");
	} else if (attempt->attr.exclude_kernel != event->attr.exclude_kernel) {
		event_name_modifiers(event, "u");
	}
	event->attr = attempt->attr;
}
