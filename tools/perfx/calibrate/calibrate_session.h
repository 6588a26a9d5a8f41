/* SPDX-License-Identifier: GPL-2.0 */
/* One calibration, as it goes. perfx-calibrate(1) describes the method. */
#ifndef PERFX_CALIBRATE_CALIBRATE_SESSION_H
#define PERFX_CALIBRATE_CALIBRATE_SESSION_H

#include "calibrate/trial.h"

struct session {
	struct calibration *calibration;
	bool listen, has_other_cpus;
	uint64_t deadline;
	/* Timed before any event has turned the context-switch hooks on. */
	struct laps bare_switch;
	/* The first failure, in case nothing else works either. */
	GError *error;
};

/* Takes over the trial's events. What cannot be measured here is NAN. */
struct trial_result session_run(struct session *session, struct trial *trial);
/* The same, but enters the kind's unseen cost, and returns the whole cost of an operation. */
struct measurement session_price(struct session *session, struct trial *trial);

/* calibrate_sampling.c: the kinds that interrupt, and the whole cost of their samples. */
void price_sampling(struct session *session);

/* calibrate_kinds.c: the kinds that a program runs into. All but the first need a listener. */
void price_software_events(struct session *session);
void price_switches(struct session *session);
void price_forks(struct session *session);
void price_sideband(struct session *session);
void price_rotation(struct session *session);
void price_control(struct session *session);
void price_tracing(struct session *session);

#endif
