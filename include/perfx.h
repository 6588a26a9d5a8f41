/* SPDX-License-Identifier: GPL-2.0 */
/*
 * libperfx: count events around a piece of code, and learn what perf cost it.
 * Build with `pkg-config --cflags --libs libperfx`.
 *
 * A program built against this header works with every later libperfx.so.0:
 * nothing here has a layout, and functions are added but never changed.
 *
 * A set counts the thread that opened it, and not threads or children that it
 * starts. Use one set from one thread at a time; separate sets are independent.
 * Figures are those of the last span, from perfx_start() to perfx_stop().
 * Unknown is NAN, never 0. The library prints nothing.
 */
#ifndef PERFX_H
#define PERFX_H

#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

struct perfx_set;

/*
 * Opens @events, in perf's syntax: "{instructions,cycles}:u,page-faults".
 * An event that this machine lacks is no failure: it counts NAN, with a note.
 * @flags must be 0. On failure: NULL, with errno and perfx_error() set.
 */
struct perfx_set *perfx_open(const char *events, unsigned int flags);
/* Takes NULL too. Ends the life of every string that the set has given out. */
void perfx_close(struct perfx_set *set);

/*
 * Both return 0, or -1 with errno and perfx_error() set. Starting a started
 * set, or stopping a stopped one, fails with EINVAL and changes nothing.
 */
int perfx_start(struct perfx_set *set);
int perfx_stop(struct perfx_set *set);

/* The calling thread's last failure, fit to show to a user; good until its next one. */
const char *perfx_error(void);
/* What opening left out or changed, and why; NULL past the last. */
const char *perfx_note(const struct perfx_set *set, size_t index);

/* Events are in the order given. A pattern, or a hybrid CPU, makes several of one. */
size_t perfx_events(const struct perfx_set *set);
/* NULL past the last. */
const char *perfx_event_name(const struct perfx_set *set, size_t event);
/*
 * The count, scaled up for time spent without a counter; NAN if it never had one. On a hybrid CPU
 * it is what happened on that kind of core, so add up the events that one name has made.
 */
double perfx_count(const struct perfx_set *set, size_t event);
/* The share of the span, 0 to 1, for which it had a counter; see the manual for hybrid CPUs. */
double perfx_running_share(const struct perfx_set *set, size_t event);

/*
 * The nanoseconds that the kernel measured itself spending on perf in this
 * thread, for anyone's events. NAN without CONFIG_PERF_EVENTS_OVERHEAD or the
 * right to listen; a note then says which.
 */
double perfx_measured_ns(const struct perfx_set *set);
/* What those operations cost besides, out of the kernel's sight. NAN until `perfx calibrate`. */
double perfx_estimated_ns(const struct perfx_set *set);

/* The measured part by kind: "nmi", "mux", "sched" and so on; NULL past the last. */
const char *perfx_kind_name(size_t index);
double perfx_kind_ns(const struct perfx_set *set, const char *kind);
double perfx_kind_count(const struct perfx_set *set, const char *kind);

#ifdef __cplusplus
}
#endif

#endif
