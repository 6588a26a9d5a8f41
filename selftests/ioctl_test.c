// SPDX-License-Identifier: GPL-2.0
/*
 * perf's ioctls, old and new, in a seeded random order and with extreme values.
 *
 * Each call is valid or refused by itself, but state builds up between them. A division that
 * overflows traps only on x86, so that is where this must run. SEED in the environment picks
 * another sequence.
 */
#include <stdint.h>
#include <sys/mman.h>

#include "overhead.h"

#define NOBODY 65534
#define CALLS 12000
#define MAX_EVENTS 10
#define BUFFER_BYTES (16 * 4096UL)

/* A low ceiling throttles the shortest periods before they starve an emulated CPU. */
#define CEILING 1000

struct subject {
	int fd;
	struct perf_event_attr attr;
	bool listens;
};

FIXTURE(ioctls)
{
	struct subject events[MAX_EVENTS];
	unsigned int nr_events;
	unsigned short random[3];
	void *buffer; /* followed by a page that faults */
	pid_t child;  /* holds inherited copies */
};

FIXTURE_VARIANT(ioctls)
{
	uid_t user;
};

#define AS_USER(name, uid)                \
	FIXTURE_VARIANT_ADD(ioctls, name) \
	{                                 \
		uid                       \
	}

AS_USER(root, 0);
AS_USER(nobody, NOBODY);

static __u64 below(FIXTURE_DATA(ioctls) * self, __u64 limit)
{
	return nrand48(self->random) % limit;
}

/* A power of two, a limit of the ABI, or a neighbour of either. */
static __u64 extreme(FIXTURE_DATA(ioctls) * self)
{
	static const __u64 limits[] = {
		0,
		1,
		CEILING,
		SECOND,
		PERF_OVERHEAD_INTERVAL_MIN,
		PERF_OVERHEAD_INTERVAL_MAX,
		1ULL << 31,
		1ULL << 32,
		1ULL << 63,
	};
	__u64 value =
		below(self, 4) ? limits[below(self, ARRAY_SIZE(limits))] : 1ULL << below(self, 64);

	return value + below(self, 3) - 1;
}

static __u32 rarely_extreme(FIXTURE_DATA(ioctls) * self, __u32 usual)
{
	return below(self, 16) ? usual : (__u32)extreme(self);
}

static void add_event(FIXTURE_DATA(ioctls) * self, struct perf_event_attr attr, bool freq,
		      __u64 rate, bool listens)
{
	attr.exclude_kernel = 1;
	attr.inherit = self->nr_events % 2;
	attr.freq = freq;
	attr.sample_period = rate;
	must(self->nr_events < MAX_EVENTS);
	self->events[self->nr_events++] =
		(struct subject){ open_event(listens ? listening(attr) : attr, SELF, home_cpu),
				  attr, listens };
}

FIXTURE_SETUP(ioctls)
{
	struct perf_event_attr faults = software_attr(PERF_COUNT_SW_PAGE_FAULTS);
	bool pmu = have_pmu();

	self->random[0] = strtol(getenv("SEED") ?: "1", NULL, 0);
	self->buffer = mmap(NULL, 2 * BUFFER_BYTES, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	must(!mprotect(self->buffer, BUFFER_BYTES, PROT_READ | PROT_WRITE));
	must(write_number(SYSCTL("event_paranoid"), 2));
	set_throttling(true);
	must(write_number(SYSCTL("event_max_sample_rate"), CEILING));
	must(write_number(SYSCTL("cpu_time_max_percent"), 0));
	must(!setuid(variant->user));

	add_event(self, faults, true, CEILING, false);
	add_event(self, faults, true, 1, false);
	add_event(self, faults, false, 1, !variant->user);
	add_event(self, software_attr(PERF_COUNT_SW_CPU_CLOCK), true, CEILING, !variant->user);
	add_event(self, software_attr(PERF_COUNT_SW_TASK_CLOCK), false, SECOND, false);
	add_event(self, dummy_attr(), false, 0, !variant->user);
	if (pmu) {
		add_event(self, cycles_attr(0), true, CEILING, false);
		add_event(self, cycles_attr(0), false, SECOND, false);
	}
	self->child = fork_held();
	if (!self->child)
		_exit(0);
}

FIXTURE_TEARDOWN(ioctls)
{
	run_to_end(self->child);
}

static bool is_clock(const struct perf_event_attr *attr)
{
	return attr->type == PERF_TYPE_SOFTWARE && attr->config <= PERF_COUNT_SW_TASK_CLOCK;
}

static bool is_valid_rate(const struct perf_event_attr *attr, struct perf_event_rate rate)
{
	if (!attr->sample_period || (__s64)rate.value <= 0 || rate.flags > PERF_RATE_FREQ ||
	    rate.reserved)
		return false;
	if (rate.flags)
		return rate.value <= CEILING && (attr->freq || is_clock(attr));
	return !attr->freq || is_clock(attr);
}

/* The extremes of frequency are the ones that scale a period up. */
static __u64 extreme_rate(FIXTURE_DATA(ioctls) * self, const struct subject *event)
{
	if (event->attr.freq && below(self, 4))
		return below(self, 2) ? 1 : CEILING;
	return extreme(self);
}

static void call_rate(FIXTURE_DATA(ioctls) * self, const struct subject *event)
{
	struct perf_event_rate rate = { .value = extreme_rate(self, event) };
	int error;

	rate.flags = rarely_extreme(self, event->attr.freq);
	rate.reserved = rarely_extreme(self, 0);
	error = ERRNO_OF(ioctl(event->fd, PERF_EVENT_IOC_RATE, &rate));
	/* A driver may refuse a period of its own accord. */
	must(error == (is_valid_rate(&event->attr, rate) ? 0 : EINVAL) ||
	     (error == EINVAL && event->attr.type == PERF_TYPE_HARDWARE && !rate.flags));
}

static void call_period(FIXTURE_DATA(ioctls) * self, const struct subject *event)
{
	__u64 value = extreme_rate(self, event);

	must(!ioctl(event->fd, PERF_EVENT_IOC_PERIOD, &value) || errno == EINVAL);
}

static void call_interval(FIXTURE_DATA(ioctls) * self, const struct subject *event)
{
	__u64 ns = extreme(self);
	bool valid = ns >= PERF_OVERHEAD_INTERVAL_MIN && ns <= PERF_OVERHEAD_INTERVAL_MAX;
	int error = ERRNO_OF(ioctl(event->fd, PERF_EVENT_IOC_OVERHEAD_INTERVAL, &ns));

	must(error == (!event->listens ? ENODATA : valid ? 0 : EINVAL));
}

static __u64 some_address(FIXTURE_DATA(ioctls) * self)
{
	return below(self, 4) ? (uintptr_t)self->buffer + below(self, BUFFER_BYTES)
			      : -1ULL - below(self, 4096);
}

static void must_be_listeners_answer(const struct subject *event, int result)
{
	must(event->listens ? !result || errno == EINVAL || errno == ENOSPC || errno == EFAULT
			    : result && errno == ENODATA);
}

static void call_read(FIXTURE_DATA(ioctls) * self, const struct subject *event)
{
	struct perf_overhead_read request = { .buf = some_address(self) };

	request.size = extreme(self);
	request.flags = rarely_extreme(self, 0);
	request.cpu = (__s32)extreme(self);
	must_be_listeners_answer(event, ioctl(event->fd, PERF_EVENT_IOC_OVERHEAD_READ, &request));
}

static void call_accounts(FIXTURE_DATA(ioctls) * self, const struct subject *event)
{
	struct perf_overhead_accounts request = { .buf = some_address(self) };

	request.nr = extreme(self);
	request.entry_size = extreme(self);
	request.flags = rarely_extreme(self, 0);
	must_be_listeners_answer(event,
				 ioctl(event->fd, PERF_EVENT_IOC_OVERHEAD_ACCOUNTS, &request));
}

static void call_scope_only(FIXTURE_DATA(ioctls) * self, const struct subject *event)
{
	unsigned long argument = rarely_extreme(self, 0);

	must_be_listeners_answer(event,
				 ioctl(event->fd, PERF_EVENT_IOC_OVERHEAD_SCOPE_ONLY, argument));
}

/* The answers to these are the stock kernel's business. They are here to change the state. */
static void call_stock(FIXTURE_DATA(ioctls) * self, const struct subject *event)
{
	static const unsigned long with_number[] = {
		PERF_EVENT_IOC_ENABLE,	PERF_EVENT_IOC_ENABLE, PERF_EVENT_IOC_DISABLE,
		PERF_EVENT_IOC_REFRESH, PERF_EVENT_IOC_RESET,  PERF_EVENT_IOC_PAUSE_OUTPUT,
		PERF_EVENT_IOC_SET_BPF,
	};
	static const unsigned long with_address[] = {
		PERF_EVENT_IOC_ID,
		PERF_EVENT_IOC_SET_FILTER,
		PERF_EVENT_IOC_QUERY_BPF,
		PERF_EVENT_IOC_MODIFY_ATTRIBUTES,
	};
	struct perf_event_attr attr = event->attr;
	unsigned long command;

	attr.sample_period = extreme(self);
	switch (below(self, 4)) {
	case 0:
		ioctl(event->fd, PERF_EVENT_IOC_SET_OUTPUT,
		      self->events[below(self, self->nr_events)].fd);
		break;
	case 1:
		ioctl(event->fd, with_address[below(self, ARRAY_SIZE(with_address))], &attr);
		break;
	default:
		command = with_number[below(self, ARRAY_SIZE(with_number))];
		ioctl(event->fd, command, (unsigned long)extreme(self));
	}
}

static void fault_pages(FIXTURE_DATA(ioctls) * self, size_t pages)
{
	while (pages--) {
		*(volatile char *)self->buffer = 1;
		must(!madvise(self->buffer, getpagesize(), MADV_DONTNEED));
	}
}

TEST_F_TIMEOUT(ioctls, any_order_leaves_events_that_sample, 300)
{
	static void (*const calls[])(FIXTURE_DATA(ioctls) *, const struct subject *) = {
		call_rate,     call_rate, call_rate,	 call_period, call_period,     call_stock,
		call_interval, call_read, call_accounts, call_period, call_scope_only,
	};
	const struct subject *by_period = &self->events[2];
	struct ring *ring = ring_map(by_period->fd, 8);

	for (int i = 0; i < CALLS; i++) {
		const struct subject *event = &self->events[below(self, self->nr_events)];

		calls[below(self, ARRAY_SIZE(calls))](self, event);
		/* Samples divide by the period, and the tick adjusts it by the count. */
		if (!below(self, 400))
			fault_pages(self, 4);
	}

	for (unsigned int i = 0; i < self->nr_events; i++)
		disable(self->events[i].fd);
	ASSERT_EQ(0, ioctl(by_period->fd, PERF_EVENT_IOC_RATE,
			   &(struct perf_event_rate){ .value = 1 }));
	ASSERT_EQ(0, ioctl(by_period->fd, PERF_EVENT_IOC_PAUSE_OUTPUT, 0));
	ring_count(ring, PERF_RECORD_SAMPLE);
	enable(by_period->fd);
	fault_pages(self, 2);
	EXPECT_GE(ring_count(ring, PERF_RECORD_SAMPLE), 1);
}

/* PERIOD sets a frequency and leaves the period, which RATE then scales by the ratio. */
TEST_F(ioctls, a_period_that_is_scaled_again_and_again_does_not_overflow)
{
	struct perf_event_rate slowest = { .value = 1, .flags = PERF_RATE_FREQ };
	int event = self->events[0].fd;
	__u64 fastest = CEILING;

	disable(event);
	for (int i = 0; i < 64; i++) {
		ASSERT_EQ(0, ioctl(event, PERF_EVENT_IOC_PERIOD, &fastest));
		ASSERT_EQ(0, ioctl(event, PERF_EVENT_IOC_RATE, &slowest));
	}
}
